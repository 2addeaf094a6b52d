"""The text of a map to cells and walls."""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmlang.compiler.semantics.errors import Report
from rmlang.diagnostics import Diagnostic, Span, error
from rmlang.model.arrays import Bools
from rmlang.model.mdp import GridLayout

_THIN = "with `walls = thin`, cells stand at the odd columns of the odd lines, counting from 0"
_ODD_BLANK = re.compile(r"[^\S\n\t ]")


class Legend(NamedTuple):
    """The characters that stand for each thing."""

    wall: str
    start: str
    floor: str
    thin: bool


@dataclass(frozen=True, eq=False)
class Drawing:
    """A rectangle of characters."""

    characters: NDArray[np.uint32]
    line_starts: list[int]
    """Where each row begins in the map's text."""
    place: Span
    is_verbatim: bool
    """Whether `place` holds the text itself, and not an expression that gives it."""

    def span(self, row: int, column: int, width: int = 1) -> Span:
        if not self.is_verbatim:
            return self.place
        start = self.place.start + self.line_starts[row] + column
        return Span(self.place.source, start, start + width)

    def among(self, characters: str) -> Bools:
        return np.isin(self.characters, [ord(char) for char in characters])


def read_drawing(text: str, place: Span) -> Drawing:
    """Drop the common indentation, trailing blanks, and the blank lines around the map."""
    lines = [
        (found.start(), found[0].rstrip())
        for found in re.finditer("^.*$", _ODD_BLANK.sub(" ", text), re.MULTILINE)
    ]
    filled = [number for number, (_, line) in enumerate(lines) if line]
    if not filled:
        raise error("this map is empty", place)
    lines = lines[filled[0] : filled[-1] + 1]
    indents = [line[: len(line) - len(line.lstrip())] for _, line in lines if line]
    columns = map(set, zip(*indents, strict=False))
    indent = len(list(takewhile(lambda column: len(column) == 1, columns)))
    rows = [line[indent:] for _, line in lines]
    starts = [start + indent * bool(line) for start, line in lines]
    _check_rows(rows, Drawing(np.zeros(0, np.uint32), starts, place, place.text == text))
    characters = np.frombuffer("".join(rows).encode("utf-32-le", "replace"), np.uint32)
    return Drawing(characters.reshape(len(rows), -1), starts, place, place.text == text)


def _check_rows(rows: list[str], drawing: Drawing) -> None:
    for number, row in enumerate(rows):
        if "\t" in row:
            hint = "use spaces, or indent every row with the same tabs"
            raise error("a map cannot hold a tab", drawing.span(number, row.index("\t")), hint)
    lengths = [len(row) for row in rows]
    counts = np.bincount(lengths)
    usual = next(length for length in lengths if counts[length] == counts.max())
    for number, length in enumerate(lengths):
        if length != usual:
            others = "the others have" if counts[usual] == len(rows) - 1 > 1 else "another has"
            hint = (
                "rows must be equally long; blanks at the end do not count, so write floor as `.`"
            )
            if length > usual and rows[number][usual:].lstrip().startswith("# "):
                hint = "a map holds no comments, since `#` is a wall"
            message = f"this row of the map has {length} characters, but {others} {usual}"
            raise error(message, drawing.span(number, 0, length), hint)


class Map:
    """The cells of a drawing. Arrays are indexed by [y, x]."""

    def __init__(self, drawing: Drawing, legend: Legend) -> None:
        self._drawing, self._legend = drawing, legend
        self._cells = np.s_[1::2, 1::2] if legend.thin else np.s_[:, :]
        self.solid = self.tiles(legend.wall)
        if not self.solid.size:
            raise error("this map has no cells", drawing.place, _THIN)
        self.wall_right = np.zeros_like(self.solid)
        self.wall_below = np.zeros_like(self.solid)
        if legend.thin:
            lines = np.pad(drawing.among("|-" + legend.wall), (0, 1))
            height, width = self.solid.shape
            self.wall_right[:] = lines[1::2, 2::2][:height, :width]
            self.wall_below[:] = lines[2::2, 1::2][:height, :width]

    def tiles(self, characters: str) -> Bools:
        return np.ascontiguousarray(self._drawing.among(characters)[self._cells])

    def check(self, mentioned: str) -> None:
        drawing, legend, report = self._drawing, self._legend, Report()
        is_cell = np.zeros(drawing.characters.shape, np.bool_)
        is_cell[self._cells] = True
        misplaced = ~is_cell & ~drawing.among("|-+. " + legend.wall + legend.floor)
        if misplaced.any():
            row, column = np.argwhere(misplaced)[0].tolist()
            message = f"`{chr(drawing.characters[row, column])}` stands between cells"
            raise error(message, drawing.span(row, column), _THIN)
        known = legend.wall + legend.start + legend.floor + mentioned
        strange = np.flatnonzero(is_cell & ~drawing.among(known))
        codes, firsts = np.unique(drawing.characters.flat[strange], return_index=True)
        tiles = "".join(map(chr, codes))
        if "|" in tiles and "-" in tiles and not legend.thin:
            tiles, firsts = "|", firsts[[tiles.index("|")]]
        for tile, first in zip(tiles, strange[firsts].tolist(), strict=True):
            hint = f'use it, as in `at "{tile}"`, or say `floor = "{tile}"` or `wall = "{tile}"`'
            if tile in "|-" and not legend.thin:
                hint = "for walls between cells, say `walls = thin`"
            span = drawing.span(*divmod(first, len(is_cell[0])))
            shown = tile if tile.isprintable() else f"U+{ord(tile):04X}"
            report.add(Diagnostic(f"nothing mentions the tile `{shown}`", span, hint))
        if not self.tiles(legend.start).any():
            hint = f'mark a cell with `{legend.start[0]}`, or name its character: `start = "A"`'
            report.add(Diagnostic("this map has no start", drawing.span(0, 0), hint))
        report.finish()

    def layout(self) -> GridLayout:
        legend = self._legend
        cells = self._drawing.characters[self._cells].copy()
        for characters, shown in ((legend.floor, "."), (legend.start, "@"), (legend.wall, "#")):
            cells[self.tiles(characters)] = ord(shown)
        rows = tuple(row.tobytes().decode("utf-32-le") for row in cells)
        return GridLayout(rows, self.solid, self.wall_right, self.wall_below)
