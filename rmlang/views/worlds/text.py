"""Worlds in the terminal."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from rmlang.model.mdp import Mdp, Variable
from rmlang.views.layout import counted
from rmlang.views.svg import printable
from rmlang.views.worlds.grid import FLOOR, START, Cell, Sketch, cells_of, tile_labels

_WIDTH = 100
_ARROWS = frozendict({(0, -1): "↑", (1, 0): "→", (0, 1): "↓", (-1, 0): "←"})
_CORNERS = " ╵╶└╷│┌├╴┘─┴┐┤┬┼"
"""Indexed by the arms as bits: up 1, right 2, down 4, left 8."""


def world_text(mdp: Mdp, route: Sequence[int] = ()) -> str:
    """A grid with a route (state numbers) drawn on it. Other worlds are summed up."""
    if mdp.grid is None:
        return "\n".join(summary(mdp))
    sketch = Sketch.of(mdp, route, _WIDTH)
    thin = bool(sketch.wall_right.any() or sketch.wall_below.any())
    roomy = sketch.scale == 1 and 2 * sketch.solid.shape[1] < _WIDTH
    rows = _spaced(sketch, thin) if thin or (roomy and route) else _dense(sketch, roomy)
    lines = [printable("".join(row).rstrip()) for row in rows]
    meanings = {START: ["start"]} | tile_labels(mdp)
    legend = [f"{tile} = {', '.join(own)}" for tile, own in meanings.items() if own != [tile]]
    lines += sketch.note + _wrapped("   ".join(entry.replace(" ", "\xa0") for entry in legend))
    if len(route) > 1:
        lines += _wrapped(f"{counted(len(route) - 1, 'step')}: {_itinerary(mdp, route)}")
    return "\n".join(lines)


def summary(mdp: Mdp) -> list[str]:
    labels = mdp.alphabet.labels
    starts = [mdp.describe(int(state)) for state in mdp.starts[:1]]
    others = len(mdp.starts) - 1
    facts = {
        "variables": "; ".join(f"{name}: {_range(one)}" for name, one in mdp.variables.items()),
        "start": starts[0] + (f" (or {counted(others, 'other')})" if others else ""),
        "actions": ", ".join(mdp.actions),
        "labels": ", ".join(labels),
    }
    chance = "random" if (mdp.probability < 1).any() else "deterministic"
    ends = ", can end by itself" if mdp.ends.any() else ""
    lines = [
        f"{counted(mdp.states, 'state')}, {chance}{ends}; "
        f"discount {mdp.discount:g}, horizon {mdp.horizon:,}"
    ]
    return lines + [
        line for key, fact in facts.items() if fact for line in _wrapped(f"{key}: {fact}")
    ]


def _range(variable: Variable) -> str:
    if variable.names:
        return f"{{{', '.join(variable.names)}}}"
    return f"{variable.values.min()}..{variable.values.max()}"


def _wrapped(line: str) -> list[str]:
    lines = textwrap.wrap(line, _WIDTH, subsequent_indent="  ", max_lines=6, placeholder=" …")
    return [printable(one.replace("\xa0", " ")) for one in lines]


def _heading(origin: Cell, target: Cell) -> str:
    return _ARROWS.get((target[0] - origin[0], target[1] - origin[1]), "•")


def _merged(headings: set[str]) -> str:
    if len(headings) == 1:
        return next(iter(headings))
    return "↔" if headings == {"←", "→"} else "↕" if headings == {"↑", "↓"} else "+"


def _symbols(sketch: Sketch) -> list[list[str]]:
    rows: list[list[str]] = np.where(sketch.solid, "#", FLOOR).tolist()
    for (x, y), tile in sketch.tiles.items():
        rows[y][x] = tile
    return rows


def _dense(sketch: Sketch, roomy: bool) -> list[list[str]]:
    """One character a cell. A floor cell shows the ways in which the route leaves it."""
    rows = _symbols(sketch)
    leaving = defaultdict(set)
    for origin, target in pairwise(sketch.route):
        leaving[origin].add(_heading(origin, target))
    for (x, y), headings in leaving.items():
        if (x, y) not in sketch.tiles:
            rows[y][x] = _merged(headings)
    return [[f"{symbol} " for symbol in row] for row in rows] if roomy else rows


def _spaced(sketch: Sketch, thin: bool) -> list[list[str]]:
    """Cells stand at odd places, and between them come thin walls and the route's arrows."""
    height, width = sketch.solid.shape
    walls = np.zeros((2 * height + 1, 2 * width + 1), np.bool_)
    if thin:
        walls[1::2, 2::2], walls[2::2, 1::2] = sketch.wall_right, sketch.wall_below
        walls[1::2, [0, -1]] = walls[[0, -1], 1::2] = True
    around = np.pad(walls, 1)
    arms = around[:-2, 1:-1] + 2 * around[1:-1, 2:] + 4 * around[2:, 1:-1] + 8 * around[1:-1, :-2]
    canvas = np.array(list(_CORNERS))[arms]
    canvas[1::2, ::2] = np.where(walls[1::2, ::2], "│", " ")
    canvas[::2, 1::2] = np.where(walls[::2, 1::2], "─", " ")
    canvas[1::2, 1::2] = _symbols(sketch)
    solid = sketch.solid
    canvas[1::2, 2:-1:2][solid[:, :-1] & solid[:, 1:]] = "#"
    canvas[2:-1:2, 1::2][solid[:-1] & solid[1:]] = "#"
    canvas[2:-1:2, 2:-1:2][solid[:-1, :-1] & solid[:-1, 1:] & solid[1:, :-1] & solid[1:, 1:]] = "#"
    crossings = defaultdict(set)
    for origin, target in pairwise(sketch.route):
        if _heading(origin, target) in _ARROWS.values():
            between = origin[1] + target[1] + 1, origin[0] + target[0] + 1
            crossings[between].add(_heading(origin, target))
    for between, headings in crossings.items():
        canvas[between] = _merged(headings)
    rows: list[list[str]] = (canvas if thin else canvas[1:-1]).tolist()
    if 4 * width < _WIDTH:
        for row in rows:
            row[1::2] = [3 * symbol if symbol in "─#" else f" {symbol} " for symbol in row[1::2]]
    return rows


def _itinerary(mdp: Mdp, route: Sequence[int]) -> str:
    """The moves in order, with the tiles they reach: `←1 A ↑2`. A step that stays is a dot."""
    assert mdp.grid
    words = []
    for origin, (x, y) in pairwise(cells_of(mdp, route)):
        words.append((_heading(origin, (x, y)), True))
        if mdp.grid.rows[y][x] not in (FLOOR, START) and origin != (x, y):
            words.append((mdp.grid.rows[y][x], False))
    runs = ((word, move, len(list(run))) for (word, move), run in groupby(words))
    return " ".join(f"{word}{count}" if move else f"[{word}]" for word, move, count in runs)
