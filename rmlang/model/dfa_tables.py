"""The minimal table of a language over an alphabet, and of a combination of two."""

from collections import defaultdict
from typing import Any

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Span, error
from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Bools, Ints
from rmlang.model.languages import Combination, Complement, Connective, Language
from rmlang.model.rules import Rules, tabulate
from rmlang.model.transition_tables import equivalence_classes, quotient
lazy from rmlang.model.symbolic import Automaton

type DfaTable = tuple[Ints, Bools]
"""The next states, and which states accept."""

_WHAT = "this automaton"
_OPERATORS = frozendict({"&": np.logical_and, "|": np.logical_or, "^": np.logical_xor})


def minimal_table(rules: Rules[Any, bool], alphabet: Alphabet, span: Span | None) -> DfaTable:
    """Combinations are built part by part, so that every table on the way is minimal."""
    if not isinstance(rules, Language):
        return _tabulated(rules, alphabet, span)
    distinct, columns = alphabet.seen_through(rules.labels)
    if isinstance(rules, Complement):
        table, accepting = minimal_table(rules.part, distinct, span)
        accepting = ~accepting
    elif isinstance(rules, Combination):
        table, accepting = minimal_table(rules.parts[0], distinct, span)
        for part in rules.parts[1:]:
            own = minimal_table(part, distinct, span)
            table, accepting = product(rules.connective, (table, accepting), own, span)
    else:
        table, accepting = _tabulated(rules, distinct, span)
    check_size(len(table), len(alphabet), span)
    return np.ascontiguousarray(table[:, columns]), accepting


def _tabulated(rules: Rules[Any, bool], alphabet: Alphabet, span: Span | None) -> DfaTable:
    if isinstance(rules, Automaton) and alphabet.has_every_set:
        check_size(len(rules.roots), len(alphabet), span)  # These letters reach every state.
        steps = rules.table(alphabet)
    else:
        table = tabulate(rules, alphabet, what=_WHAT, span=span)
        steps = 2 * table.next + np.array(table.outputs, np.int32)
    # Rules give their verdict on a step, so each state comes in two copies: rejecting, accepting.
    return _minimal(np.repeat(steps, 2, axis=0), np.tile([False, True], len(steps)))


def product(
    connective: Connective, left: DfaTable, right: DfaTable, span: Span | None = None
) -> DfaTable:
    width = len(right[0])
    number, frontier, rows = {0: 0}, [0], []
    while frontier:
        firsts, seconds = np.divmod(frontier, width)
        targets = left[0][firsts] * np.int64(width) + right[0][seconds]
        pairs, places = np.unique(targets, return_inverse=True)
        frontier = [pair for pair in pairs.tolist() if pair not in number]
        number.update((pair, len(number)) for pair in frontier)
        check_size(len(number), left[0].shape[1], span)
        rows.append(np.array([number[pair] for pair in pairs.tolist()], np.int32)[places])
    firsts, seconds = np.divmod(list(number), width)
    accepting = _OPERATORS[connective](left[1][firsts], right[1][seconds])
    return _minimal(np.concatenate(rows), accepting)


def _minimal(table: Ints, accepting: Bools) -> DfaTable:
    classes = equivalence_classes(table, accepting.tolist())
    table, firsts, _ = quotient(table, classes)
    accepting = accepting[firsts]
    # The empty trace does not count, so a start that nothing returns to can give way to a state
    # that differs from it in acceptance alone.
    twins = np.flatnonzero((table == table[0]).all(axis=1))
    if table.all() and len(twins) > 1:
        table, firsts, _ = quotient(table, np.arange(len(table), dtype=np.int32), int(twins[1]))
        accepting = accepting[firsts]
    return table, accepting


def check_size(states: int, letters: int, span: Span | None) -> None:
    most = min(limits.AUTOMATON_STATES, limits.AUTOMATON_CELLS // letters)
    if states > most:
        cells = f"it has {letters:,} letters, and a table at most {limits.AUTOMATON_CELLS:,} cells"
        notes = [cells] if most < limits.AUTOMATON_STATES else []
        raise error(f"{_WHAT} has more states than the limit of {most:,}", span, notes=notes)


def joint(left: Alphabet, right: Alphabet) -> Alphabet:
    """The unions of a letter of each that agree on the labels that both know."""
    if left == right:
        return left
    shared = frozenset(left.labels).intersection(right.labels)
    partners = defaultdict(list)
    for letter in right.letters:
        partners[letter & shared].append(letter)
    count = sum(len(partners[letter & shared]) for letter in left.letters)
    if count > limits.ALPHABET_LETTERS:
        raise error(
            f"together these automata have more letters than the limit of "
            f"{limits.ALPHABET_LETTERS:,}"
        )
    if not count:
        raise error("these automata have no letter in common")
    letters = (one | other for one in left.letters for other in partners[one & shared])
    labels = dict.fromkeys([*left.labels, *right.labels])
    return Alphabet(tuple(labels), tuple(dict.fromkeys(letters)))
