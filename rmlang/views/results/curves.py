"""Learning curves: the median and quartiles over seeds, against a logarithmic step axis."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rmlang.model.arrays import Floats
from rmlang.model.comparison import Group, Results
from rmlang.views.results.comparison import assignments
from rmlang.views.svg import INK, MUTED, picture, text, text_width

# Okabe and Ito's colours, which stay apart for colour-blind readers; and a ramp for many lines.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_RAMP = np.array([(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (215, 195, 25)])
_LEFT, _RIGHT, _TOP, _BOTTOM, _RUG_ROW, _LEGEND_ROW = 68, 18, 30, 46, 7, 20
_OPTIMUM = 'stroke-width="1" stroke-dasharray="5 3"'
_CENTRED = f'fill="{INK}" text-anchor="middle"'


def curves_svg(results: Results) -> str:
    panels = _panels(results.groups)
    colours = _colours(list(dict.fromkeys(name for lines in panels.values() for name in lines)))
    columns = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 3
    width, height = (540, 330) if len(panels) == 1 else (400, 280)
    body = []
    for place, (heading, lines) in enumerate(panels.items()):
        row, column = divmod(place, columns)
        coloured = [(group, colours[name]) for name, group in lines.items()]
        drawing = "".join(_panel(heading, coloured, width, height))
        body.append(f'<g transform="translate({column * width} {row * height})">{drawing}</g>')
    top = math.ceil(len(panels) / columns) * height
    rows = _legend(results, colours, columns * width)
    for number, (row_width, entries) in enumerate(rows):
        x, y = (columns * width - row_width) / 2, top + 10 + number * _LEGEND_ROW
        body.append(f'<g transform="translate({max(x, 4):.1f} {y})">{entries}</g>')
    return picture(columns * width, top + len(rows) * _LEGEND_ROW + 6, body)


def quartiles(group: Group) -> tuple[Floats, Floats]:
    """The steps of all evaluations, and three rows of values. A run that stopped keeps its last."""
    curves = [np.array(run.curve).T for run in group.runs]
    steps = np.array(sorted({step for run in group.runs for step, _ in run.curve}), np.float64)
    held = [values[np.maximum(np.searchsorted(at, steps, "right") - 1, 0)] for at, values in curves]
    return steps, np.quantile(held, [0.25, 0.5, 0.75], axis=0)


def _panels(groups: Sequence[Group]) -> dict[str, dict[str, Group]]:
    """Lines are learn blocks; where there is only one, the values of the last swept name."""
    alone = len({group.learn for group in groups}) == 1
    panels: dict[str, dict[str, Group]] = {}
    for group in groups:
        sweep, name, heading = list(group.sweep.items()), group.runs[0].name, group.task
        if alone and sweep:
            last = dict([sweep.pop()])
            if "paper" in last:  # Then only some lines have a plus.
                name = f"{name}, {assignments(last)}"
            else:
                name, heading = assignments(last), f"{name} on {group.task}"
        heading += f", {assignments(dict(sweep))}" if sweep else ""
        panels.setdefault(heading, {})[name] = group
    return panels


def _colours(names: Sequence[str]) -> dict[str, str]:
    if len(names) <= len(_COLOURS):
        return dict(zip(names, _COLOURS, strict=False))
    places = np.linspace(0, len(_RAMP) - 1, len(names))
    channels = [np.interp(places, range(len(_RAMP)), stops).astype(int) for stops in _RAMP.T]
    return {n: f"#{r:02x}{g:02x}{b:02x}" for n, r, g, b in zip(names, *channels, strict=True)}


@dataclass(frozen=True)
class _Axes:
    steps: tuple[float, float]
    values: tuple[float, float]
    right: float
    floor: float
    """Where the least value is drawn."""

    def x(self, steps: Floats | float) -> Floats:
        return np.array(np.interp(np.log10(steps), np.log10(self.steps), (_LEFT, self.right)))

    def y(self, values: Floats | float) -> Floats:
        return np.array(np.interp(values, self.values, (self.floor, _TOP + 6)))

    def points(self, steps: Floats, values: Floats) -> list[str]:
        """Without the points inside level stretches."""
        x, y = self.x(steps), self.y(values).round(1)
        needed = np.ones(len(y), bool)
        needed[1:-1] = (y[1:-1] != y[:-2]) | (y[1:-1] != y[2:])
        return [f"{a:.1f} {b:g}" for a, b in zip(x[needed], y[needed], strict=True)]


def _panel(
    heading: str, lines: Sequence[tuple[Group, str]], width: int, height: int
) -> Iterator[str]:
    curves = [quartiles(group) for group, _ in lines]
    optima = {group.optimum: colour for group, colour in lines if group.optimum is not None}
    values = np.concatenate([list(optima), *(rows.ravel() for _, rows in curves)])
    last = max(10.0, *(steps[-1] for steps, _ in curves))
    rugs = [(steps, colour) for group, colour in lines if len(steps := _changes(group))]
    rug_row = min(_RUG_ROW, 60 / max(len(rugs), 1))
    bottom = height - _BOTTOM
    floor = bottom - 8 - rug_row * len(rugs)
    axes = _Axes((min(100.0, last / 10), last), _span(values), width - _RIGHT, floor)

    middle, sampled = (_LEFT + axes.right) / 2, any(group.runs[0].sampled for group, _ in lines)
    size = min(13, 12 * (width - _LEFT) / text_width(heading))
    yield text(middle, _TOP - 11, heading, f'{_CENTRED} font-weight="bold"', size)
    yield text(middle, bottom + 36, "environment steps", _CENTRED, 12)
    label = "sampled value" if sampled else "value of the greedy policy"
    yield text(-(_TOP + bottom) / 2, 15, label, f'{_CENTRED} transform="rotate(-90)"', 12)
    yield from _scales(axes, bottom)

    for (steps, (low, _, high)), (_, colour) in zip(curves, lines, strict=True):
        if (low < high).any():
            at = np.maximum(steps, 1)
            outline = "L".join(axes.points(at, high) + axes.points(at, low)[::-1])
            yield f'<path d="M{outline}Z" fill="{colour}" fill-opacity="0.18"/>'
    for (steps, (_, median, _)), (_, colour) in zip(curves, lines, strict=True):
        line = "L".join(axes.points(np.maximum(steps, 1), median))
        yield _stroke(f"M{line}", colour, 'stroke-width="1.8" stroke-linejoin="round"')
    for optimum, colour in optima.items():
        level = f"M{_LEFT} {axes.y(optimum):.1f}H{axes.right}"
        yield _stroke(level, colour if len(optima) > 1 else INK, _OPTIMUM)
    for row, (steps, colour) in enumerate(rugs):
        places = dict.fromkeys((axes.x(steps) * 2).round() / 2)
        ticks = (f"M{x:g} {floor + 6 + row * rug_row:.1f}v{rug_row * 0.8:.1f}" for x in places)
        yield _stroke("".join(ticks), colour, 'stroke-width="0.8"')


def _changes(group: Group) -> Floats:
    events = (event for run in group.runs for event in run.events)
    return np.array([max(event.step, 1) for event in events if event.kind == "hypothesis"], float)


def _span(values: Floats) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if high - low > 1e-6 * max(abs(low), abs(high)):
        return low, high
    return (min(low, 0), max(high, 0)) if low else (0, 1)


def _scales(axes: _Axes, bottom: float) -> Iterator[str]:
    grid, ticks = [], []
    for value, label in _value_ticks(*axes.values):
        y = float(axes.y(value))
        grid.append(f"M{_LEFT} {y:.1f}H{axes.right}")
        ticks.append(f"M{_LEFT} {y:.1f}h-4")
        yield text(_LEFT - 7, y + 4, label, f'fill="{INK}" text-anchor="end"', 11)
    first, last = axes.steps
    for power in range(math.floor(math.log10(last)) + 1):
        for digit in range(1, 10):
            if not first <= digit * 10**power <= last:
                continue
            x = float(axes.x(digit * 10.0**power))
            ticks.append(f"M{x:.1f} {bottom}v{4.5 if digit == 1 else 2.2}")
            if digit == 1:
                grid.append(f"M{x:.1f} {_TOP}V{bottom}")
                yield (
                    f'<text x="{x:.1f}" y="{bottom + 19}" font-size="11" {_CENTRED}>10'
                    f'<tspan dy="-4.5" font-size="8">{power}</tspan></text>'
                )
    yield _stroke("".join(grid), "#e5e7eb", 'stroke-width="0.6"')
    frame = f"M{_LEFT} {_TOP}V{bottom}H{axes.right}"
    yield _stroke(frame + "".join(ticks), INK, 'stroke-width="0.8"')


def _value_ticks(low: float, high: float) -> list[tuple[float, str]]:
    power = math.floor(math.log10((high - low) / 6))
    gap = next(gap for k in (1, 2, 5, 10, 20) if (high - low) / (gap := k * 10.0**power) <= 6)
    decimals = max(0, -math.floor(math.log10(gap) + 1e-9))
    counts = range(math.ceil(low / gap - 1e-9), math.floor(high / gap + 1e-9) + 1)
    values = [count * gap for count in counts]
    labels = [f"{value:.{decimals}f}" for value in values]
    if max(map(len, labels)) > 7:
        labels = [f"{value:.7g}" if decimals else f"{value:.3g}" for value in values]
    return [(value, label.replace("-", "−")) for value, label in zip(values, labels, strict=True)]


def _legend(results: Results, colours: dict[str, str], width: float) -> list[tuple[float, str]]:
    """Rows of entries, each with its width."""
    keys = [(name, _stroke("M0 0h20", hue, 'stroke-width="2.2"')) for name, hue in colours.items()]
    marks = []
    if any(run.optimum is not None for run in results):
        marks.append(("optimum", _stroke("M0 0h21", INK, _OPTIMUM)))
    if (seeds := max(len(group.runs) for group in results.groups)) > 1:
        band = f'<path d="M0 -5h20v10h-20Z" fill="{MUTED}" fill-opacity="0.25"/>'
        marks.append((f"median and quartiles of {seeds} seeds", band + _stroke("M0 0h20", MUTED)))
    if any(run.events for run in results):
        marks.append(("new hypothesis", _stroke("M6 -3v6M13 -3v6M17 -3v6", MUTED)))
    rows: list[tuple[float, str]] = []
    for entries in keys, marks:
        for place, (name, symbol) in enumerate(entries):
            # Letters beyond the alphabets of Europe and the Middle East are about twice as wide.
            needs = 42 + 0.82 * text_width(name) + 6 * sum(char >= "\u1100" for char in name)
            if not place or rows[-1][0] + needs > width:
                rows.append((0, ""))
            x, drawn = rows[-1]
            entry = symbol + text(26, 4, name, f'fill="{INK}"', 12)
            rows[-1] = x + needs, f'{drawn}<g transform="translate({x:.1f} 0)">{entry}</g>'
    return rows


def _stroke(path: str, colour: str, attributes: str = "") -> str:
    return f'<path d="{path}" fill="none" stroke="{colour}" {attributes}/>'
