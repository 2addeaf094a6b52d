"""Algorithms on transition tables, indexed by [state, letter], whose start is state 0."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from rmlang.model.arrays import Bools, Ints


def reachable(table: Ints, start: int = 0) -> list[int]:
    """The states that `start` leads to, in breadth-first order."""
    order, seen = [start], {start}
    for state in order:
        new = [target for target in dict.fromkeys(table[state].tolist()) if target not in seen]
        seen.update(new)
        order += new
    return order


def leading_to(table: Ints, goals: Bools) -> Bools:
    """Which states are goals or lead to one."""
    sources = _predecessors(table)
    found, pending = goals.tolist(), np.flatnonzero(goals).tolist()
    while pending:
        for source in sources[pending.pop()]:
            if not found[source]:
                found[source] = True
                pending.append(source)
    return np.array(found)


def equivalence_classes(table: Ints, kinds: Iterable[Hashable]) -> Ints:
    """A number for each state, shared by the states that no trace takes to different kinds.

    Of a class that splits, the largest piece keeps its number, and only the predecessors of the
    other pieces are looked at again. So a state is renumbered at most log n times.
    """
    numbers: dict[Hashable, int] = {}
    classes = np.array([numbers.setdefault(kind, len(numbers)) for kind in kinds], np.int32)
    members = [set(np.flatnonzero(classes == number).tolist()) for number in numbers.values()]
    sources = _predecessors(table)
    suspects = set(range(len(table)))
    while suspects:
        splits: dict[int, dict[bytes, set[int]]] = defaultdict(lambda: defaultdict(set))
        for state in suspects:
            if len(members[classes[state]]) > 1:
                splits[int(classes[state])][classes[table[state]].tobytes()].add(state)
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


def _predecessors(table: Ints) -> list[list[int]]:
    sources: list[list[int]] = [[] for _ in table]
    for state, row in enumerate(table):
        for target in set(row.tolist()):
            sources[target].append(state)
    return sources
