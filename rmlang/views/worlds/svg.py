"""Worlds as SVG."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from rmlang.model.arrays import Bools
from rmlang.model.mdp import Mdp
from rmlang.views.automata.diagrams import DRAWN_EDGES, DRAWN_STATES, mdp_svg
from rmlang.views.layout import counted
from rmlang.views.svg import INK, LINE_HEIGHT, MUTED, paragraph, picture, text, text_width
from rmlang.views.worlds.grid import START, Cell, Sketch, tile_labels
from rmlang.views.worlds.text import summary

_MOST_CELLS, _MOST_PIXELS, _CELL_PIXELS, _MARGIN = 300, 900, 36, 6
_LEGIBLE_PIXELS = 12
_FEW_TILES = 100
_WALL = "#475569"
_TILES = ("#fde68a", "#bbf7d0", "#fbcfe8", "#a5f3fc", "#fed7aa", "#ddd6fe", "#d9f99d", "#fecaca")
_EARLY, _LATE = np.array([37, 99, 235]), np.array([220, 38, 38])
_SHADES = 24


def world_svg(mdp: Mdp, route: Sequence[int] = ()) -> str:
    """A grid with a route (state numbers) drawn on it. Other worlds are a graph, or a summary."""
    if mdp.grid is None:
        small = mdp.states <= DRAWN_STATES and len(mdp.successor) <= DRAWN_EDGES
        return mdp_svg(mdp) if small else paragraph(summary(mdp))
    sketch = Sketch.of(mdp, route, _MOST_CELLS)
    height, width = sketch.solid.shape
    size = min(_CELL_PIXELS, _MOST_PIXELS // max(width, height))
    kinds = sorted(set(sketch.tiles.values()) - {START})
    colours = {START: "#bfdbfe"} | {tile: _TILES[n % len(_TILES)] for n, tile in enumerate(kinds)}
    # Inside this group, the unit is one cell.
    body = [
        f'<g transform="translate({_MARGIN} {_MARGIN}) scale({size})">',
        *_floor_and_walls(sketch, size),
        *_tiles(sketch, colours, size),
        *_route(sketch.route, size),
        "</g>",
        *_letters(sketch, size),
    ]
    captions = {START: "start"} | {tile: ", ".join(own) for tile, own in tile_labels(mdp).items()}
    notes = sketch.note
    if len(route) > 1:
        notes.append(f"The route takes {counted(len(route) - 1, 'step')}, from blue to red.")
    entries = [(tile, caption) for tile, caption in captions.items() if tile in colours]
    room = max(width * size, 280, *(text_width(caption) + 36 for _, caption in entries))
    x, y = 0.0, height * size + _MARGIN + 24
    for tile, caption in entries:
        if x + text_width(caption) + 20 > room:
            x, y = 0, y + LINE_HEIGHT + 2
        body += [
            f'<rect x="{_MARGIN + x:g}" y="{y - 13}" width="17" height="17" '
            f'fill="{colours[tile]}"/>',
            text(_MARGIN + x + 8.5, y, tile, f'fill="{INK}" text-anchor="middle"', size=12),
            text(_MARGIN + x + 22, y, caption, f'fill="{INK}"'),
        ]
        x += text_width(caption) + 36
    for note in notes:
        y += LINE_HEIGHT + 2
        body.append(text(_MARGIN, y, note, f'fill="{MUTED}"'))
    return picture(room + 2 * _MARGIN, y + 2 * _MARGIN, body)


def _floor_and_walls(sketch: Sketch, size: int) -> Iterator[str]:
    height, width = sketch.solid.shape
    yield f'<rect width="{width}" height="{height}" fill="#f8fafc"/>'
    if size >= _LEGIBLE_PIXELS:
        rules = [f"M{x} 0v{height}" for x in range(width)] + [
            f"M0 {y}h{width}" for y in range(height)
        ]
        yield _stroke(rules, "#e2e8f0", 1 / size)
    blocks = "".join(f"M{x} {y}h{run}v1h-{run}z" for y, x, run in _runs(sketch.solid))
    yield f'<path d="{blocks}" fill="{_WALL}"/>'
    lines = [f"M0 0h{width}v{height}h-{width}z"]
    lines += [f"M{x} {y + 1}h{run}" for y, x, run in _runs(sketch.wall_below)]
    lines += [f"M{x + 1} {y}v{run}" for x, y, run in _runs(sketch.wall_right.T)]
    yield _stroke(lines, _WALL, max(0.08, 1 / size))


def _runs(cells: Bools) -> Iterator[tuple[int, int, int]]:
    """The row, first column and length of each stretch of true cells."""
    rows, columns = np.nonzero(np.diff(cells, axis=1, prepend=False, append=False))
    lengths = columns[1::2] - columns[::2]
    return zip(rows[::2].tolist(), columns[::2].tolist(), lengths.tolist(), strict=True)


def _is_lettered(sketch: Sketch, size: int) -> bool:
    return size >= _LEGIBLE_PIXELS or len(sketch.tiles) <= _FEW_TILES


def _tiles(sketch: Sketch, colours: dict[str, str], size: int) -> Iterator[str]:
    """On a fine grid, a few tiles are drawn larger than their cells so that they can be found."""
    side = max(0.84, _LEGIBLE_PIXELS / size) if _is_lettered(sketch, size) else 1
    inset = (1 - side) / 2
    squares = defaultdict(list)
    for (x, y), tile in sketch.tiles.items():
        squares[tile].append(f"M{x + inset:g} {y + inset:g}h{side:g}v{side:g}h-{side:g}z")
    for tile, own in squares.items():
        yield f'<path d="{"".join(own)}" fill="{colours[tile]}"/>'


def _letters(sketch: Sketch, size: int) -> Iterator[str]:
    if _is_lettered(sketch, size):
        font = max(0.42 * size, 10)
        yield f'<g fill="{INK}" text-anchor="middle" font-weight="bold">'
        for (x, y), tile in sketch.tiles.items():
            middle = _MARGIN + (x + 0.5) * size, _MARGIN + (y + 0.5) * size + 0.35 * font
            yield text(*middle, tile, size=font)
        yield "</g>"


def _route(cells: list[Cell], size: int) -> Iterator[str]:
    """The route keeps to the right, as traffic does, so a way back lies beside the way there."""
    if len(cells) < 2:
        return
    uses: Counter[tuple[Cell, Cell]] = Counter()
    steps = []
    for origin, target in pairwise(cells):
        start, end = complex(*origin) + 0.5 + 0.5j, complex(*target) + 0.5 + 0.5j
        heading = (end - start) / abs(end - start)
        aside = heading * 1j * (0.14 + 0.11 * (uses[origin, target] % 3))
        uses[origin, target] += 1
        steps.append((start + aside + 0.25 * heading, end + aside - 0.25 * heading, heading))
    shades = defaultdict(list)
    previous = steps[0][0]
    for index, (start, end, heading) in enumerate(steps):
        path = f"M{_at(previous)}L{_at(start)}L{_at(end)}"
        if size >= _LEGIBLE_PIXELS:
            tip = (start + end) / 2 + 0.06 * heading
            left, right = (tip - heading * (0.12 + side * 0.08j) for side in (1, -1))
            path += f"M{_at(left)}L{_at(tip)}L{_at(right)}"
        shades[round(_SHADES * index / max(len(steps) - 1, 1))].append(path)
        previous = end
    for shade, paths in shades.items():
        colour = "#" + bytes((_EARLY + (_LATE - _EARLY) * shade // _SHADES).tolist()).hex()
        yield _stroke(paths, colour, max(0.055, 1.5 / size))
    radius = max(0.1, 3 / size)
    yield f'<circle cx="{previous.real:g}" cy="{previous.imag:g}" r="{radius:g}" fill="{colour}"/>'


def _at(point: complex) -> str:
    return f"{point.real:g} {point.imag:g}"


def _stroke(paths: list[str], colour: str, width: float) -> str:
    return (
        f'<path d="{"".join(paths)}" fill="none" stroke="{colour}" stroke-width="{width:g}" '
        'stroke-linecap="round" stroke-linejoin="round"/>'
    )
