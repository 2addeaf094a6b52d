"""Merges states that the sample does not tell apart, along with the states that they lead to."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rmlang.inference.kernels import clash
from rmlang.inference.observations import END, WENT_ON, Cells
from rmlang.model.arrays import Ints

type _Row = dict[int, tuple[int, float, float, int]]
"""For each letter seen in a state: its target, its least and greatest reward, and its flags."""


def mergers(table: Ints, cells: Cells, noise: float) -> Iterator[Ints]:
    """Tables that fit the same steps, in which some states can no longer be reached."""
    rows = _rows(table, cells)
    for pair in combinations(range(len(table)), 2):
        if folded := _fold(list(rows), pair, noise, list(range(len(rows)))):
            heirs, kept = folded
            merged = table.copy()
            for state, row in enumerate(kept):
                for letter, (target, _, _, shown) in row.items():
                    if shown & WENT_ON:
                        merged[state, letter] = target
            yield np.where(merged == END, END, np.array(heirs, np.int32)[merged])


def states_left(table: Ints, cells: Cells, noise: float) -> int:
    """How many states remain if each pair that can be merged is, in turn."""
    heirs, rows = list(range(len(table))), _rows(table, cells)
    for pair in combinations(range(len(table)), 2):
        heirs, rows = _fold(list(rows), pair, noise, heirs) or (heirs, rows)
    return len(set(heirs))


def _rows(table: Ints, cells: Cells) -> list[_Row]:
    low, high, flags = (column.reshape(table.shape) for column in cells)
    columns = [column.tolist() for column in (table, low, high, flags)]
    return [
        {letter: cell for letter, cell in enumerate(zip(*row, strict=True)) if cell[1] <= cell[2]}
        for row in zip(*columns, strict=True)
    ]


def _fold(
    rows: list[_Row], pair: tuple[int, int], noise: float, heirs: list[int]
) -> tuple[list[int], list[_Row]] | None:
    """The state that takes each one's place, and the joined rows; None if two cells clash."""
    pending = [pair]
    while pending:
        keep, drop = sorted(heirs[state] for state in pending.pop())
        if keep == drop:
            continue
        row = rows[keep] = dict(rows[keep])
        for letter, (target, low, high, flags) in rows[drop].items():
            own, least, most, shown = row.get(letter, (target, low, high, flags))
            seen = min(low, least), max(high, most), flags | shown
            if clash(*seen, noise):
                return None
            if flags & shown & WENT_ON:
                pending.append((own, target))
            row[letter] = (own if shown & WENT_ON else target, *seen)
        heirs = [keep if heir == drop else heir for heir in heirs]
    return heirs, rows
