"""Which transitions can fire: the letters to draw an automaton over, and the dead transitions."""

from collections.abc import Iterator
from itertools import islice, product
from math import prod
from typing import cast

from rmlang import limits
from rmlang.compiler.automata.transitions import Edge, Overlap, State, TransitionRules
from rmlang.compiler.semantics.terms import Apply, Holds, Junction, Term, Value
from rmlang.diagnostics import Diagnostic, Span, warning
from rmlang.model.alphabet import EMPTY, Alphabet, Letter
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.rules import tabulate

_ALL_SUBSETS_CELLS = 2**18
_LETTERS_PER_GUARD = 8
_SEARCHED_OUTCOMES = 1_000_000


def own_alphabet(rules: TransitionRules, what: str, span: Span) -> Alphabet:
    """Letters for an automaton whose world is unknown. On none of them do two guards overlap."""
    states = len(rules.tiers) * prod(counter.size for counter in rules.counters)
    mentioned = len(rules.labels)
    if mentioned <= limits.SUBSET_LABELS and (
        min(states, limits.AUTOMATON_STATES) << mentioned <= _ALL_SUBSETS_CELLS
    ):
        candidates = Alphabet.of_all_subsets(rules.labels)
    else:
        singletons = (frozenset([label]) for label in rules.labels)
        examples = (one for edge in rules.edges for one in _examples(edge.guard, True))
        candidates = Alphabet(rules.labels, (EMPTY,)).extended([*singletons, *examples])
    tolerant = _Tolerant(rules)
    tabulate(tolerant, candidates, what=what, span=span)
    letters = tuple(letter for letter in candidates.letters if letter not in tolerant.overlaps)
    if not letters:
        raise next(iter(tolerant.overlaps.values()))
    return Alphabet(rules.labels, letters)


class _Tolerant:
    """Rules that note each overlap and go on."""

    def __init__(self, rules: TransitionRules) -> None:
        self.rules, self.start = rules, rules.start
        self.overlaps: dict[Letter, Overlap] = {}

    def step(self, state: State, letter: Letter, /) -> tuple[State, None]:
        try:
            return self.rules.fire(state, letter).state, None
        except Overlap as overlap:
            self.overlaps.setdefault(letter, overlap)
            return state, None


def _examples(guard: Term, value: bool) -> list[Letter]:
    """A few small letters that are likely to give the guard this value."""
    if isinstance(guard, Holds) and value:
        return [frozenset([guard.label])]
    if isinstance(guard, Apply) and guard.op == "!":
        return _examples(guard.operands[0], not value)
    if not isinstance(guard, Junction):
        return [EMPTY]
    parts = [_examples(operand, value) for operand in guard.operands]
    if (guard.op == "&") == value:
        return [EMPTY.union(*picks) for picks in islice(product(*parts), _LETTERS_PER_GUARD)]
    return [letter for part in parts for letter in part][:_LETTERS_PER_GUARD]


def dead_transitions(machine: RewardMachine, mdp: Mdp) -> Iterator[Diagnostic]:
    """Warn of each transition that never fires, unless an earlier one keeps its state unreached."""
    rules = machine.rules
    assert isinstance(rules, TransitionRules)
    states = cast(tuple[State, ...], machine.rule_states)
    silent = set(rules.edges)
    reached = set()
    for state, letter in _steps(machine, mdp):
        reached.add(states[state][0])
        silent.difference_update(rules.fire(states[state], machine.alphabet.letters[letter]).edges)
        if not silent:
            return
    tried = {edge for name in reached for tier in rules.tiers[name] for edge in tier}
    blamed: set[Edge] = silent & tried or silent
    for edge in rules.edges:
        # A constant may switch a transition off on purpose.
        if edge in blamed and not (isinstance(edge.guard, Value) and not edge.guard.value):
            cause = "takes it" if edge in tried else "reaches its state"
            note = f"no run that the environment can produce {cause}"
            yield warning("this transition never fires", edge.span, notes=[note])


def _steps(machine: RewardMachine, mdp: Mdp) -> Iterator[tuple[int, int]]:
    """Each (machine state, letter) that some run meets. In a large world, simply all of them."""
    count, letters = machine.next.shape
    if len(mdp.successor) * count > _SEARCHED_OUTCOMES:
        yield from product(range(count), range(letters))
        return
    bounds = mdp.offsets[:: len(mdp.actions)].tolist()
    successor, letter, ends = mdp.successor.data, mdp.letter.data, mdp.ends.data
    following, final = machine.next.tolist(), machine.final.tolist()
    pending = [(start, 0) for start in mdp.starts.tolist()]
    seen, met = set(pending), set()
    for place, state in pending:
        for outcome in range(bounds[place], bounds[place + 1]):
            step = state, letter[outcome]
            if step not in met:
                met.add(step)
                yield step
            pair = successor[outcome], following[state][step[1]]
            if pair not in seen and not ends[outcome] and not final[pair[1]]:
                seen.add(pair)
                pending.append(pair)
