"""From a set of letters, as a decision diagram, to a short guard that holds on just those."""

from rmlang import limits
from rmlang.diagnostics import error
from rmlang.model.bdd import FALSE, TRUE, Diagrams
from rmlang.views.automata import guards
from rmlang.views.automata.guards import Cube, Guard, Test, any_of, join, length, negated

_MOST_CUBES = 32
"""A sum of more products is harder to read than cases on the first label."""


class GuardWriter:
    def __init__(self, diagrams: Diagrams, labels: tuple[str, ...]) -> None:
        """The guards number their labels as in `labels`."""
        self._diagrams = diagrams
        numbers = map(labels.index, diagrams.labels)
        self._tests = [(Test(True, number), Test(False, number)) for number in numbers]
        self._known: dict[int, tuple[Guard, int]] = {
            TRUE: (guards.TRUE, 0),
            FALSE: (guards.FALSE, 0),
        }
        self._covers: dict[tuple[int, int], tuple[list[Cube], int] | None] = {}
        self._written = 0

    def __call__(self, letters: int) -> Guard:
        guard, tests = self._guard(letters)
        self._written += tests
        if self._written > limits.WRITTEN_TESTS:
            raise error(
                "this automaton is too large to write out: its guards name labels more often "
                f"than the limit of {limits.WRITTEN_TESTS:,}",
                help="`--trace` and advice take it as it is",
            )
        return guard

    def _guard(self, letters: int) -> tuple[Guard, int]:
        """With its length, which can be exponential in the size of what it shares."""
        if letters not in self._known:
            self._known[letters] = self._shortest(letters)
        return self._known[letters]

    def _shortest(self, letters: int) -> tuple[Guard, int]:
        level, absent, present = self._diagrams.nodes[letters]
        lacks, has = self._tests[level]
        if absent < 0 or present < 0:
            end, test, rest = (absent, has, present) if absent < 0 else (present, lacks, absent)
            guard, tests = self._guard(rest)
            if end == FALSE:
                return join("&", (test, guard)), tests + 1
            return join("|", (negated(test), guard)), tests + 1
        for op, end in ("&", TRUE), ("|", FALSE):
            if (cut := self._cut(letters, end)) is not None:
                parts, sizes = zip(*map(self._guard, cut), strict=True)
                return join(op, parts), sum(sizes)  # type: ignore[arg-type]
        options = []
        if cover := self._cover(letters, letters):
            options.append(any_of(cover[0]))
        if cover := self._cover(outside := self._diagrams.negated(letters), outside):
            options.append(negated(any_of(cover[0])))
        if options:
            return (best := min(options, key=length)), length(best)
        (one, size), (other, more) = self._guard(present), self._guard(absent)
        return join("|", (join("&", (has, one)), join("&", (lacks, other)))), size + more + 2

    def _cut(self, letters: int, end: int) -> tuple[int, int] | None:
        """Where every way to `end` passes one node: the part above it, and the node."""
        diagrams = self._diagrams
        frontier = set(diagrams.nodes[letters][1:])
        while len(frontier) > 1 and end not in frontier:
            diagrams.spend(len(frontier))
            first = min(frontier, key=diagrams.top)
            frontier.remove(first)
            frontier.update(way for way in diagrams.nodes[first][1:] if way >= 0 or way == end)
        if end in frontier:
            return None
        (below,) = frontier
        known = {below: end}

        def above(diagram: int) -> int:
            if diagram >= 0 and diagram not in known:
                level, absent, present = diagrams.nodes[diagram]
                known[diagram] = diagrams.node(level, above(absent), above(present))
            return known.get(diagram, diagram)

        return above(letters), below

    def _cover(self, least: int, most: int) -> tuple[list[Cube], int] | None:
        """Minato's irredundant cubes of a set between two, and that set. None if they are many."""
        if least == FALSE:
            return [], FALSE
        if most == TRUE:
            return [frozenset()], TRUE
        if (least, most) not in self._covers:
            self._covers[least, most] = self._cover_by_cases(least, most)
        return self._covers[least, most]

    def _cover_by_cases(self, least: int, most: int) -> tuple[list[Cube], int] | None:
        diagrams = self._diagrams
        both, either, outside = diagrams.both, diagrams.either, diagrams.negated
        level = min(diagrams.top(least), diagrams.top(most))
        lows, highs = diagrams.branches(least, level), diagrams.branches(most, level)
        cubes: list[Cube] = []
        covered, left = [], FALSE
        for side, test in enumerate(self._tests[level]):
            own = self._cover(both(lows[side], outside(highs[1 - side])), highs[side])
            if own is None:
                return None
            cubes += (cube | {test} for cube in own[0])
            covered.append(own[1])
            left = either(left, both(lows[side], outside(own[1])))
        shared = self._cover(left, both(*highs))
        if shared is None or len(cubes) + len(shared[0]) > _MOST_CUBES:
            return None
        return cubes + shared[0], either(diagrams.node(level, *covered), shared[1])
