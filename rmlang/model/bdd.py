"""Binary decision diagrams over labels, with whole numbers at their leaves.

A diagram is an int. The leaf of a value is `~value`, and so is negative; any other is the number
of a node, which tests one label. A diagram whose leaves are `FALSE` and `TRUE` is a set of letters.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from rmlang import limits
from rmlang.diagnostics import Span, error
from rmlang.model.alphabet import Letter

type Node = tuple[int, int, int]
"""The number of a label, the diagram where it is absent, and the one where it is present."""
type Nodes = Sequence[Node]

FALSE, TRUE = ~0, ~1


def value_at(nodes: Nodes, labels: Sequence[str], diagram: int, letter: Letter) -> int:
    while diagram >= 0:
        label, absent, present = nodes[diagram]
        diagram = present if labels[label] in letter else absent
    return ~diagram


def values_of(nodes: Nodes, diagram: int, seen: set[int] | None = None) -> list[int]:
    """The values at the leaves, absent branches first. It passes over `seen`, and adds to it."""
    seen = set() if seen is None else seen
    values, pending = [], [diagram]
    while pending:
        diagram = pending.pop()
        if diagram not in seen:
            seen.add(diagram)
            if diagram < 0:
                values.append(~diagram)
            else:
                _, absent, present = nodes[diagram]
                pending += present, absent
    return values


@dataclass
class Budget:
    """How many more nodes may be visited. Several sets of diagrams can share one."""

    steps: int = field(default_factory=lambda: limits.DIAGRAM_STEPS)


class Diagrams:
    """Diagrams that test `labels` in order and share their nodes, so that equal ones are one."""

    def __init__(
        self, labels: Iterable[str], span: Span | None = None, budget: Budget | None = None
    ) -> None:
        self.labels, self.span = tuple(dict.fromkeys(labels)), span
        if len(self.labels) > limits.SYMBOLIC_LABELS:
            raise error(
                f"this automaton has more labels than the limit of {limits.SYMBOLIC_LABELS}", span
            )
        self.level = {label: number for number, label in enumerate(self.labels)}
        self.nodes: list[Node] = []
        self._numbers: dict[Node, int] = {}
        self._splits: dict[int, dict[int, int]] = {}
        self._budget = budget or Budget()
        self.both = self.lifted(operator.and_, decisive=FALSE, neutral=TRUE)
        self.either = self.lifted(operator.or_, decisive=TRUE, neutral=FALSE)
        self.negated = self.mapped(operator.not_)

    def spend(self, steps: int) -> None:
        self._budget.steps -= steps
        if self._budget.steps < 0:
            raise error(
                "this automaton is too large: its guards take more steps than the limit of "
                f"{limits.DIAGRAM_STEPS:,}",
                self.span,
                "in an environment that has a model, only the label sets that can occur count",
            )

    def node(self, level: int, absent: int, present: int) -> int:
        """Both branches must test only later labels."""
        self.spend(1)
        if absent == present:
            return absent
        node = level, absent, present
        number = self._numbers.setdefault(node, len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(node)
        return number

    def test(self, label: str) -> int:
        return self.node(self.level[label], FALSE, TRUE)

    def top(self, diagram: int) -> int:
        """The level of its first test. That of a leaf comes after all others."""
        return self.nodes[diagram][0] if diagram >= 0 else len(self.labels)

    def branches(self, diagram: int, level: int) -> tuple[int, int]:
        """The diagram without and with a label that comes no later than its first test."""
        return self.nodes[diagram][1:] if self.top(diagram) == level else (diagram, diagram)

    def lifted(
        self, op: Callable[[int, int], int], decisive: int | None = None, neutral: int | None = None
    ) -> Callable[[int, int], int]:
        """An operator on values, as one on diagrams. Two of its leaves may cut the work short."""
        nodes, node, last = self.nodes, self.node, len(self.labels)
        known: dict[tuple[int, int], int] = {}

        def apply(left: int, right: int) -> int:
            if left == decisive or right == neutral:
                return left
            if right == decisive or left == neutral:
                return right
            found = known.get((left, right))
            if found is None:
                one = nodes[left] if left >= 0 else (last, left, left)
                other = nodes[right] if right >= 0 else (last, right, right)
                if one[0] < other[0]:
                    found = node(one[0], apply(one[1], right), apply(one[2], right))
                elif other[0] < one[0]:
                    found = node(other[0], apply(left, other[1]), apply(left, other[2]))
                elif one[0] < last:
                    found = node(one[0], apply(one[1], other[1]), apply(one[2], other[2]))
                else:
                    found = ~int(op(~left, ~right))
                known[left, right] = found
            return found

        return apply

    def mapped(self, function: Callable[[int], int]) -> Callable[[int], int]:
        """A function on values, as one on diagrams."""
        return self.copier(self.nodes, self.node, function)

    def copier(
        self,
        nodes: Nodes,
        node: Callable[[int, int, int], int],
        function: Callable[[int], int] = int,
    ) -> Callable[[int], int]:
        """Rebuilds diagrams of `nodes` from the leaves up, with `function` and `node`."""
        known: dict[int, int] = {}

        def copy(diagram: int) -> int:
            found = known.get(diagram)
            if found is None:
                if diagram < 0:
                    found = ~int(function(~diagram))
                else:
                    label, absent, present = nodes[diagram]
                    found = node(label, copy(absent), copy(present))
                known[diagram] = found
            return found

        return copy

    def chooser(self, labels: Sequence[str]) -> Callable[[int, int, int], int]:
        """As `node`, but for a numbering of labels whose order may not be this one's."""
        levels = [self.level[label] for label in labels]
        known: dict[Node, int] = {}

        def choose(label: int, absent: int, present: int) -> int:
            level, first = levels[label], min(self.top(absent), self.top(present))
            if level < first:
                return self.node(level, absent, present)
            key = label, absent, present
            if key not in known:
                one, other = self.branches(absent, first), self.branches(present, first)
                known[key] = (
                    self.node(level, one[0], other[1])
                    if level == first
                    else self.node(
                        first, choose(label, one[0], other[0]), choose(label, one[1], other[1])
                    )
                )
            return known[key]

        return choose

    def split(self, diagram: int) -> dict[int, int]:
        """For each value, the set of the letters that have it. That of no labels comes first."""
        if diagram < 0:
            return {~diagram: TRUE}
        if diagram not in self._splits:
            level, absent, present = self.nodes[diagram]
            one, other = self.split(absent), self.split(present)
            self._splits[diagram] = {
                value: self.node(level, one.get(value, FALSE), other.get(value, FALSE))
                for value in one | other
            }
        return self._splits[diagram]

    def plainest(self, letters: int) -> Letter:
        """A member of a set of letters that has the fewest labels."""
        known: dict[int, tuple[str, ...]] = {TRUE: ()}

        def best(diagram: int) -> tuple[str, ...]:
            if diagram not in known:
                level, absent, present = self.nodes[diagram]
                ways = [] if present == FALSE else [(self.labels[level], *best(present))]
                known[diagram] = min(ways if absent == FALSE else [*ways, best(absent)], key=len)
            return known[diagram]

        return frozenset(best(letters))
