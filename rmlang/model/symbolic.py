"""Automata that hold one decision diagram for each state, and so never list their letters."""

import operator
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, reduce
lazy from graphlib import TopologicalSorter

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Span, error
from rmlang.model.alphabet import Alphabet, Letter
from rmlang.model.arrays import Ints
from rmlang.model.bdd import FALSE, TRUE, Budget, Diagrams, Node, value_at, values_of
from rmlang.model.languages import ALWAYS, NEVER, Combination, Complement, Connective, Language
from rmlang.model.transition_tables import predecessors, refined
lazy from rmlang.model.fingerprints import surely_minimal

_OPERATORS = frozendict({"&": operator.and_, "|": operator.or_, "^": operator.xor})


class Symbolic(Language):
    """A language whose states are whole numbers, and that can take all letters at once.

    An *outcome* of a step is twice the next state, plus one if the trace is now accepted.
    """

    start: int

    @property
    def order(self) -> Sequence[str]:
        """The order of tests that keeps its diagrams small."""
        return self.labels

    @abstractmethod
    def outcomes(self, diagrams: Diagrams) -> Callable[[int], int]:
        """From a state to the diagram of its outcomes."""


class Automaton(Symbolic):
    """Deterministic and complete."""

    def __init__(self, labels: tuple[str, ...], nodes: list[Node], roots: list[int]) -> None:
        self.labels, self.nodes, self.roots, self.start = labels, nodes, roots, 0
        self.sinks = {
            state: ALWAYS if ~root % 2 else NEVER
            for state, root in enumerate(roots)
            if ~root // 2 == state
        }

    def advance(self, state: int, letter: Letter) -> tuple[Hashable, bool]:
        outcome = value_at(self.nodes, self.labels, self.roots[state], letter)
        return self.sinks.get(outcome // 2, outcome // 2), outcome % 2 == 1

    @cached_property
    def order(self) -> Sequence[str]:
        nodes, sorter = self.nodes, TopologicalSorter[int]()
        pairs = {(one, nodes[to][0]) for one, *ways in nodes for to in ways if to >= 0}
        for label in range(len(self.labels)):
            sorter.add(label)
        for earlier, later in sorted(pairs):
            sorter.add(later, earlier)
        # Labels that no path orders keep the order in which they were written.
        sorter.prepare()
        ready, order = set[int](), []
        while ready := ready.union(sorter.get_ready()):
            order.append(min(ready))
            ready.remove(order[-1])
            sorter.done(order[-1])
        return [self.labels[label] for label in order]

    def outcomes(self, diagrams: Diagrams) -> Callable[[int], int]:
        copy = diagrams.copier(self.nodes, diagrams.chooser(self.labels))
        return lambda state: copy(self.roots[state])

    def table(self, alphabet: Alphabet) -> Ints:
        """The outcomes, indexed by [state, letter]."""
        holds = np.array(
            [[label in letter for letter in alphabet.letters] for label in self.labels], np.int8
        )
        rows = np.array(self.nodes, np.int32).reshape(-1, 3)
        cells = np.repeat(np.array(self.roots, np.int32), len(alphabet))
        going = np.flatnonzero(cells >= 0)
        while len(going):
            at = cells[going]
            cells[going] = at = rows[at, 1 + holds[rows[at, 0], going % len(alphabet)]]
            going = going[at >= 0]
        return (~cells).reshape(len(self.roots), len(alphabet))


def automaton_of(
    language: Language, span: Span | None = None, budget: Budget | None = None
) -> Automaton:
    """Combinations are built part by part, so that every automaton on the way is minimal."""
    budget = budget or Budget()
    if isinstance(language, Automaton) and surely_minimal(language.nodes, language.roots):
        return language
    if isinstance(language, Combination):
        return reduce(
            lambda left, right: _product(language.connective, left, right, span, budget),
            (automaton_of(part, span, budget) for part in language.parts),
        )
    if isinstance(language, Complement):
        part = automaton_of(language.part, span, budget)

        def flipped(diagram: int) -> int:
            return diagram ^ (diagram < 0)

        nodes = [(label, flipped(one), flipped(other)) for label, one, other in part.nodes]
        return Automaton(part.labels, nodes, [flipped(root) for root in part.roots])
    assert isinstance(language, Symbolic)
    diagrams = Diagrams(language.order, span, budget)
    return explored(language.labels, diagrams, language.start, language.outcomes(diagrams))


def explored(
    labels: tuple[str, ...], diagrams: Diagrams, start: int, outcomes: Callable[[int], int]
) -> Automaton:
    """The smallest automaton that does what the states do that `start` leads to."""
    states, number, roots, successors = [start], {start: 0}, [], []
    for state in states:
        roots.append(outcomes(state))
        seen: set[int] = set()
        targets = dict.fromkeys(one // 2 for one in values_of(diagrams.nodes, roots[-1], seen))
        diagrams.spend(len(seen))
        for target in targets:
            if number.setdefault(target, len(states)) == len(states):
                states.append(target)
        successors.append([number[target] for target in targets])
        check_states(len(states), diagrams.span)

    def renumbering(numbers: Sequence[int] | Ints) -> Callable[[int], int]:
        renumber = diagrams.mapped(lambda one: 2 * numbers[number[one // 2]] + one % 2)
        return lambda state: renumber(roots[state])

    verdicts = map(renumbering([0] * len(states)), range(len(states)))
    classes = refined(verdicts, predecessors(successors), renumbering).tolist()
    firsts: dict[int, int] = {}
    for state, kind in enumerate(classes):
        firsts.setdefault(kind, state)
    dense = {kind: place for place, kind in enumerate(firsts)}
    kept = list(map(renumbering([dense[kind] for kind in classes]), firsts.values()))

    own = [labels.index(label) for label in diagrams.labels]
    nodes: list[Node] = []

    def add(level: int, absent: int, present: int) -> int:
        nodes.append((own[level], absent, present))
        return len(nodes) - 1

    return Automaton(labels, nodes, list(map(diagrams.copier(diagrams.nodes, add), kept)))


def check_states(count: int, span: Span | None) -> None:
    if count > limits.AUTOMATON_STATES:
        raise error(
            f"this automaton has more states than the limit of {limits.AUTOMATON_STATES:,}", span
        )


def _product(
    connective: Connective, left: Automaton, right: Automaton, span: Span | None, budget: Budget
) -> Automaton:
    diagrams, width = (
        Diagrams(merged_order([left.order, right.order]), span, budget),
        len(right.roots),
    )
    first, second, verdict = (
        left.outcomes(diagrams),
        right.outcomes(diagrams),
        _OPERATORS[connective],
    )
    paired = diagrams.lifted(
        lambda one, other: 2 * (one // 2 * width + other // 2) + verdict(one % 2, other % 2)
    )
    labels = tuple(dict.fromkeys([*left.labels, *right.labels]))
    return explored(
        labels, diagrams, 0, lambda pair: paired(first(pair // width), second(pair % width))
    )


class Cases:
    """Splits the letters into sets, on each of which a state of a language takes one step.

    The sets come one by one, those that accept first, since a product can have very many.
    """

    def __init__(self, language: Language, diagrams: Diagrams) -> None:
        self._language, self._diagrams = language, diagrams
        self._outcomes = {part: part.outcomes(diagrams) for part in symbolic_parts(language)}

    def __call__(self, state: Hashable, letters: int = TRUE) -> Iterator[int]:
        return self._cases(self._language, state, letters, wanted=True)

    def _cases(
        self, language: Language, state: Hashable, letters: int, wanted: bool
    ) -> Iterator[int]:
        if state in (ALWAYS, NEVER):
            yield letters
        elif isinstance(language, Complement):
            yield from self._cases(language.part, state, letters, not wanted)
        elif isinstance(language, Combination):
            assert isinstance(state, tuple)
            yield from self._joint_cases(language, state, letters, wanted)
        else:
            assert isinstance(language, Symbolic)
            assert isinstance(state, int)
            sets = self._diagrams.split(self._outcomes[language](state))
            for outcome in sorted(sets, key=lambda outcome: outcome % 2 != wanted):
                if (case := self._diagrams.both(letters, sets[outcome])) != FALSE:
                    yield case

    def _joint_cases(
        self, language: Combination, state: tuple[Hashable, ...], letters: int, wanted: bool
    ) -> Iterator[int]:
        parts, decisive = language.parts, {"&": NEVER, "|": ALWAYS}.get(language.connective)
        pending = [self._cases(parts[0], state[0], letters, wanted)]
        while pending:
            case, depth = next(pending[-1], None), len(pending)
            if case is None:
                pending.pop()
                continue
            target, _ = parts[depth - 1].step(state[depth - 1], self._diagrams.plainest(case))
            if depth == len(parts) or target == decisive:
                yield case
            else:
                pending.append(self._cases(parts[depth], state[depth], case, wanted))


def symbolic_parts(language: Language) -> Iterator[Symbolic]:
    if isinstance(language, Combination):
        for part in language.parts:
            yield from symbolic_parts(part)
    elif isinstance(language, Complement):
        yield from symbolic_parts(language.part)
    else:
        assert isinstance(language, Symbolic)
        yield language


def order_of(language: Language) -> list[str]:
    return merged_order(part.order for part in symbolic_parts(language))


def merged_order(orders: Iterable[Sequence[str]]) -> list[str]:
    """A new label goes right after the one that it follows, since neighbours tend to interact."""
    merged: list[str] = []
    for order in orders:
        place = len(merged)
        for label in order:
            if label not in merged:
                merged.insert(place, label)
            place = merged.index(label) + 1
    return merged
