"""Algorithms on transition tables, indexed by [state, letter], whose start is state 0."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping

import numpy as np

from rmlang.model.arrays import Bools, Ints


def reachable(table: Ints, start: int = 0) -> list[int]:
    return breadth_first(lambda state: dict.fromkeys(table[state].tolist()), start)


def breadth_first(successors: Callable[[int], Iterable[int]], start: int = 0) -> list[int]:
    """The states that `start` leads to. No successor of a state may be given twice."""
    order, seen = [start], {start}
    for state in order:
        new = [target for target in successors(state) if target not in seen]
        seen.update(new)
        order += new
    return order


def leading_to(successors: Iterable[Iterable[int]], goals: Bools) -> Bools:
    """Which states are goals or lead to one."""
    sources = predecessors(successors)
    found, pending = goals.tolist(), np.flatnonzero(goals).tolist()
    while pending:
        for source in sources[pending.pop()]:
            if not found[source]:
                found[source] = True
                pending.append(source)
    return np.array(found)


def equivalence_classes(table: Ints, kinds: Iterable[Hashable]) -> Ints:
    """A number for each state, shared by the states that no trace takes to different kinds."""
    sources = predecessors(successors_of(table))
    return refined(kinds, sources, lambda classes: lambda state: classes[table[state]].tobytes())


def refined(
    kinds: Iterable[Hashable],
    sources: Mapping[int, list[int]],
    rows: Callable[[Ints], Callable[[int], Hashable]],
) -> Ints:
    """Split the kinds until the states of each have equal `rows`, given the classes of all.

    Of a class that splits, the largest piece keeps its number, and only the predecessors of the
    other pieces are looked at again. So a state is renumbered at most log n times.
    """
    numbers: dict[Hashable, int] = {}
    classes = np.array([numbers.setdefault(kind, len(numbers)) for kind in kinds], np.int32)
    members = [set(np.flatnonzero(classes == number).tolist()) for number in numbers.values()]
    suspects = set(range(len(classes)))
    while suspects:
        splits: dict[int, dict[Hashable, set[int]]] = defaultdict(lambda: defaultdict(set))
        row_of = rows(classes)
        for state in suspects:
            if len(members[classes[state]]) > 1:
                splits[int(classes[state])][row_of(state)].add(state)
        suspects = set()
        for number, by_row in splits.items():
            members[number].difference_update(*by_row.values())
            pieces = sorted(filter(None, [members[number], *by_row.values()]), key=len)
            members[number] = pieces.pop()
            for piece in pieces:
                classes[list(piece)] = len(members)
                members.append(piece)
                suspects.update(*(sources[state] for state in piece))
    return classes


def quotient(table: Ints, classes: Ints, start: int = 0) -> tuple[Ints, Ints, Ints]:
    """The table of the classes that `start` leads to, numbered breadth first.

    Also the first member of each, and each old state's new number.
    """
    _, firsts, dense = np.unique(classes, return_index=True, return_inverse=True)
    merged = dense.astype(np.int32)[table[firsts]]
    order = reachable(merged, int(dense[start]))
    number = np.zeros(len(firsts), np.int32)
    number[order] = np.arange(len(order))
    return number[merged[order]], firsts[order].astype(np.int32), number[dense]


def successors_of(table: Ints) -> Iterator[set[int]]:
    return (set(row.tolist()) for row in table)


def predecessors(successors: Iterable[Iterable[int]]) -> dict[int, list[int]]:
    sources = defaultdict(list)
    for state, targets in enumerate(successors):
        for target in targets:
            sources[target].append(state)
    return sources
