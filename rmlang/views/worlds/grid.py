"""What a picture of a grid shows, whether it is made of characters or of shapes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rmlang.model.arrays import Bools
from rmlang.model.mdp import GridLayout, Mdp

type Cell = tuple[int, int]
"""(x, y)"""

FLOOR, START = ".", "@"


@dataclass(frozen=True, eq=False)
class Sketch:
    """A grid, shrunk if need be so that each of its cells stands for `scale` × `scale`."""

    scale: int
    solid: Bools
    wall_right: Bools
    wall_below: Bools
    tiles: dict[Cell, str]
    """Starts among them."""
    route: list[Cell]
    """No cell comes twice in a row."""

    @classmethod
    def of(cls, mdp: Mdp, route: Sequence[int], most: int) -> Sketch:
        """At most `most` cells a side."""
        grid = mdp.grid
        assert grid
        scale = -(-max(grid.solid.shape) // most)
        codes = _codes(grid)
        marked = (codes != ord(FLOOR)) & ~grid.solid
        # Where tiles compete for a cell, the rarest is the one worth seeing.
        kinds, counts = np.unique(codes[marked], return_counts=True)
        tiles = {}
        for kind in kinds[np.argsort(-counts, kind="stable")].tolist():
            ys, xs = np.nonzero(_shares(marked & (codes == kind), scale))
            tiles.update(dict.fromkeys(zip(xs.tolist(), ys.tolist(), strict=True), chr(kind)))
        cells = [(x // scale, y // scale) for x, y in cells_of(mdp, route)]
        path = [cell for index, cell in enumerate(cells) if not index or cell != cells[index - 1]]
        if scale == 1:
            return cls(1, grid.solid, grid.wall_right, grid.wall_below, tiles, path)
        # A straight wall is worth keeping, though it fills little of a block.
        solid = _shares(grid.solid, scale) > 0.5
        solid |= _crossed(grid.solid | grid.wall_below, scale)
        solid |= _crossed((grid.solid | grid.wall_right).T, scale).T
        return cls(scale, solid, np.zeros_like(solid), np.zeros_like(solid), tiles, path)

    @property
    def note(self) -> list[str]:
        return [f"Each cell stands for {self.scale} × {self.scale}."] if self.scale > 1 else []


def cells_of(mdp: Mdp, route: Sequence[int]) -> list[Cell]:
    xs, ys = (mdp.variables[axis].values[list(route)].tolist() for axis in "xy")
    return list(zip(xs, ys, strict=True))


def tile_labels(mdp: Mdp) -> dict[str, list[str]]:
    """The labels that come on every step onto a tile, and on no step onto plain floor."""
    assert mdp.grid
    under = _codes(mdp.grid)[mdp.variables["y"].values, mdp.variables["x"].values]
    kinds, kind_of = np.unique(under, return_inverse=True)
    seen = np.zeros((len(kinds), len(mdp.alphabet)), np.bool_)
    seen[kind_of[mdp.successor], mdp.letter] = True
    letters = {
        chr(kind): [mdp.alphabet.letters[number] for number in np.flatnonzero(row)]
        for kind, row in zip(kinds.tolist(), seen, strict=True)
    }
    anywhere = frozenset[str]().union(*letters.get(FLOOR, []))
    telling = [label for label in mdp.alphabet.labels if label not in anywhere]
    found = {
        tile: [label for label in telling if all(label in letter for letter in own)]
        for tile, own in letters.items()
        if own
    }
    return {tile: labels for tile, labels in found.items() if labels}


def _codes(grid: GridLayout) -> np.ndarray:
    return np.array(grid.rows).view(np.uint32).reshape(grid.solid.shape)


def _blocks(cells: Bools, scale: int) -> Bools:
    """Indexed by [block row, row within it, block column, column within it]."""
    padded = np.pad(cells, [(0, -side % scale) for side in cells.shape])
    return padded.reshape(len(padded) // scale, scale, -1, scale)


def _shares(cells: Bools, scale: int) -> np.ndarray:
    return np.asarray(_blocks(cells, scale).mean(axis=(1, 3)))


def _crossed(cells: Bools, scale: int) -> Bools:
    return np.asarray(np.any(_blocks(cells, scale).all(axis=3), axis=1))
