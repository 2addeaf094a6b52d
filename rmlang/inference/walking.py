"""Follows recorded steps through a table, and notes what each cell has seen."""

from rmlang.inference.observations import END, Cells
from rmlang.jit import lean_kernel
from rmlang.model.arrays import Bools, Floats, Ints


@lean_kernel
def walk(table: Ints, state: int, letters: Ints, first: Bools, visited: Ints) -> int:
    """Note the cell that each step falls into, and return the state after the last."""
    for step in range(len(letters)):
        if first[step]:
            state = 0
        visited[step] = state * table.shape[1] + letters[step]
        if table[state, letters[step]] != END:
            state = table[state, letters[step]]
    return state


@lean_kernel
def tally(
    cells: Cells, counts: Floats, totals: Floats, visited: Ints, rewards: Floats, flags: Ints
) -> None:
    """Add steps to what their cells have seen."""
    low, high, seen = cells
    for step in range(len(visited)):
        cell = visited[step]
        low[cell], high[cell] = min(low[cell], rewards[step]), max(high[cell], rewards[step])
        seen[cell] |= flags[step]
        counts[cell] += 1
        totals[cell] += rewards[step]
