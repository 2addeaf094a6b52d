"""Learning curves: the median and quartiles over seeds, against a logarithmic step axis."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator

from rmlang.diagnostics import error
from rmlang.model.comparison import Results
from rmlang.views.results.labels import font_families, label
from rmlang.views.results.panels import Panel, panels_of, spread
from rmlang.views.svg import MUTED

type _Style = Mapping[str, Any]
type _Entries = dict[str, Any]
"""Of a legend: an artist for each name, or a tuple of artists to draw over each other."""

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_DASHES = ("solid", "dotted", "dashdot")
_OPTIMUM: _Style = frozendict(linewidth=0.8, linestyle=(0, (5, 3)))
_BAND: _Style = frozendict(alpha=0.18, linewidth=0)

_ONLY_PANEL, _EACH_PANEL = (5.6, 3.4), (3.6, 2.6)
"""Width and height, in inches."""
_CHARACTERS_PER_INCH = 10
_MARGIN, _HYPOTHESIS_ROW, _HYPOTHESIS_ROWS = 0.04, 0.035, 0.25
"""Parts of a panel's height: around the values, for a line's ticks, and for all lines' ticks."""
_MOST_NAMES = len(_COLOURS) * len(_DASHES)


class CurvesFigure(Figure):
    """A notebook shows a plain `Figure` only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


def draw(results: Results) -> Figure:
    if not results:
        raise error(f"{results.name} has no finished run to draw")
    panels = panels_of(results.groups)
    names = list(dict.fromkeys(curve.name for panel in panels for curve in panel.curves))
    styles = _styles(names, swept=len({run.learn for run in results}) == 1)
    families = font_families("".join([*names, *(panel.heading for panel in panels)]))

    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    width, height = _ONLY_PANEL if len(panels) == 1 else _EACH_PANEL
    figure = CurvesFigure(figsize=(columns * width, rows * height), layout="constrained")
    grid = figure.add_gridspec(rows, columns, wspace=0.1, hspace=0.1)
    for place, panel in enumerate(panels):
        axes = figure.add_subplot(grid[place])
        heading = label(panel.heading, int(width * _CHARACTERS_PER_INCH))
        axes.set_title(heading, fontsize="medium", fontfamily=families)
        _frame(axes, panel)
        _plot(axes, panel, styles)

    keys = {name: Line2D([], [], **styles[name]) for name in spread(names, _MOST_NAMES)}
    notes = []
    if len(keys) < len(names):
        notes.append(f"{len(keys)} of {len(names):,} colours are named")
    if (drawn := sum(len(panel.curves) for panel in panels)) < len(results.groups):
        notes.append(f"{drawn:,} of {len(results.groups):,} curves are drawn")
    _legend(figure, keys, "outside upper center", families, "; ".join(notes))
    if marks := _marks(panels):
        _legend(figure, marks, "outside lower center", families)
    return figure


def _styles(names: Sequence[str], swept: bool) -> dict[str, _Style]:
    """Once the colours run out, learners get dashes, and the values of a sweep get a ramp."""
    styles = [{"color": hue, "linestyle": dash} for dash in _DASHES for hue in _COLOURS]
    if len(names) <= (len(_COLOURS) if swept else len(styles)):
        return dict(zip(names, styles, strict=False))
    ramp = colormaps["viridis"](np.linspace(0, 0.92, len(names)))  # Its end is too pale.
    return {name: {"color": tuple(hue)} for name, hue in zip(names, ramp, strict=True)}


def _frame(axes: Axes, panel: Panel) -> None:
    axes.set(xscale="log", xlim=panel.step_range)
    axes.set_xlabel("environment steps", fontsize="small")
    values = "sampled value" if panel.sampled else "value of the greedy policy"
    axes.set_ylabel(values, fontsize="small")
    # Matplotlib's own labels are formulas. They and the minor ticks would take most of the time.
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_major_locator(LogLocator(numticks=9))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    axes.tick_params(labelsize="small")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3, linewidth=0.5)


def _plot(axes: Axes, panel: Panel, styles: Mapping[str, _Style]) -> None:
    optima = {}
    for curve in panel.curves:
        style = styles[curve.name]
        steps, (low, median, high) = np.maximum(curve.steps, 1), curve.quartiles
        # `axes.legend()` skips a label that starts with `_`, so a zero-width space goes first.
        name = "\u200b" * curve.name.startswith("_") + label(curve.name, 60)
        axes.add_line(Line2D(steps, median, label=name, **style))
        if panel.banded and (low < high).any():
            axes.fill_between(steps, low, high, color=style["color"], **_BAND)
        if curve.group.optimum is not None:
            optima[curve.group.optimum] = style["color"]
    for optimum, colour in optima.items():
        axes.axhline(optimum, color=colour if len(optima) > 1 else MUTED, **_OPTIMUM)

    rows = [(curve.hypotheses, curve.name) for curve in panel.curves if curve.hypotheses]
    below = min(_HYPOTHESIS_ROW * len(rows), _HYPOTHESIS_ROWS)
    for row, (at, name) in enumerate(reversed(rows)):
        # One broken line is much cheaper than a mark for each tick.
        places = np.clip(at, *panel.step_range).repeat(3)
        ends = np.tile([row + 0.3, row + 1.1, np.nan], len(at)) * below / len(rows)
        ticks = Line2D(places, ends, color=styles[name]["color"], linewidth=0.6)
        ticks.set_transform(axes.get_xaxis_transform())
        axes.add_line(ticks)
    least, most = panel.value_range
    whole = (most - least) / (1 - below - 2 * _MARGIN)
    axes.set_ylim(least - (below + _MARGIN) * whole, most + _MARGIN * whole)


def _marks(panels: Sequence[Panel]) -> _Entries:
    curves = [curve for panel in panels for curve in panel.curves]
    marks: _Entries = {}
    if any(curve.group.optimum is not None for curve in curves):
        marks["optimum"] = Line2D([], [], color=MUTED, **_OPTIMUM)
    if (seeds := max(len(curve.group.runs) for curve in curves)) > 1:
        median = Line2D([], [], color=MUTED)
        if any(panel.banded for panel in panels):
            marks[f"median and quartiles of {seeds} seeds"] = Patch(color=MUTED, **_BAND), median
        else:
            marks[f"median of {seeds} seeds"] = median
    if any(curve.hypotheses for curve in curves):
        marks["new hypothesis"] = Line2D([], [], color=MUTED, linestyle="", marker="|")
    return marks


def _legend(
    figure: Figure,
    entries: _Entries,
    place: Literal["outside upper center", "outside lower center"],
    families: list[str],
    title: str = "",
) -> None:
    """In as many columns as fit. The figure grows by its height, so the panels keep theirs."""
    labels = [label(name, int(figure.get_figwidth() * _CHARACTERS_PER_INCH)) for name in entries]
    columns = len(labels)
    while True:
        legend = figure.legend(
            list(entries.values()),
            labels,
            loc=place,
            ncols=columns,
            title=title,
            title_fontsize="small",
            prop={"family": families, "size": "small"},
            frameon=False,
        )
        width, height = (pixels / figure.dpi for pixels in legend.get_window_extent().size)
        if columns == 1 or width <= figure.get_figwidth():
            break
        legend.remove()
        columns = max(1, int(columns * figure.get_figwidth() / width))
    figure.set_size_inches(max(width, figure.get_figwidth()), figure.get_figheight() + height)
