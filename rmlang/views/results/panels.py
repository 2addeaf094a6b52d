"""What the learning curves show: which groups share a panel, and the numbers of each line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rmlang.model.arrays import Floats
from rmlang.model.comparison import Group
from rmlang.views.results.comparison import assignments

_MOST_PANELS, _MOST_LINES = 36, 1_000
"""In one figure. More would be slow to draw, and too many to read."""
_MOST_BANDS = 7
"""In one panel. More would hide the lines."""
_FIRST_STEP = 100
_LEVEL = 1e-6
"""Values that differ by less than this part of their size are drawn as equal."""


@dataclass(frozen=True)
class Curve:
    name: str
    group: Group
    steps: Floats
    quartiles: Floats

    @property
    def hypotheses(self) -> list[int]:
        """The steps at which some seed took a new one."""
        events = (event for run in self.group.runs for event in run.events)
        return sorted({event.step for event in events if event.kind == "hypothesis"})


@dataclass(frozen=True)
class Panel:
    heading: str
    curves: Sequence[Curve]

    @property
    def sampled(self) -> bool:
        return any(curve.group.runs[0].sampled for curve in self.curves)

    @property
    def banded(self) -> bool:
        return len(self.curves) <= _MOST_BANDS

    @property
    def step_range(self) -> tuple[float, float]:
        """At least one power of ten."""
        last = max(10.0, *(float(curve.steps[-1]) for curve in self.curves))
        return min(_FIRST_STEP, last / 10), last

    @property
    def value_range(self) -> tuple[float, float]:
        """Never empty."""
        optima = [one.group.optimum for one in self.curves if one.group.optimum is not None]
        values = np.concatenate([optima, *(one.quartiles.ravel() for one in self.curves)])
        low, high = float(values.min()), float(values.max())
        if high - low > _LEVEL * max(abs(low), abs(high)):
            return low, high
        return (min(low, 0), max(high, 0)) if low else (0, 1)


def panels_of(groups: Sequence[Group]) -> list[Panel]:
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
    drawn = spread(list(panels), _MOST_PANELS)
    return [_panel(heading, panels[heading], _MOST_LINES // len(drawn)) for heading in drawn]


def _panel(heading: str, lines: dict[str, Group], most: int) -> Panel:
    drawn = spread(list(lines.items()), most)
    return Panel(heading, [Curve(name, group, *quartiles(group)) for name, group in drawn])


def quartiles(group: Group) -> tuple[Floats, Floats]:
    """The steps of all evaluations, and three rows of values. A run that stopped keeps its last."""
    curves = [np.array(run.curve).T for run in group.runs]
    steps = np.array(sorted({step for run in group.runs for step, _ in run.curve}), np.float64)
    held = [values[np.maximum(np.searchsorted(at, steps, "right") - 1, 0)] for at, values in curves]
    return steps, np.quantile(held, [0.25, 0.5, 0.75], axis=0)


def spread[T](items: list[T], most: int) -> list[T]:
    """All the items, or else `most` of them, evenly spaced from the first to the last."""
    if len(items) <= most:
        return items
    return [items[place * (len(items) - 1) // (most - 1)] for place in range(most)]
