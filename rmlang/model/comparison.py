"""The runs of one experiment, and the groups of seeds that are compared."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import overload

lazy from matplotlib.figure import Figure

from rmlang.diagnostics import Diagnostic
from rmlang.model.display import views
from rmlang.model.results import Run
from rmlang.model.spec import Constant, Spec


@dataclass(frozen=True, eq=False)
class Group:
    """The seeds of one learn block, task and sweep point."""

    learn: str
    task: str
    sweep: Mapping[str, Constant]
    runs: tuple[Run, ...]

    @property
    def value(self) -> float:
        """The median."""
        return statistics.median(run.value for run in self.runs)

    @property
    def standard_error(self) -> float | None:
        """The median, where values are sampled. It is not the spread between seeds."""
        errors = [run.standard_error for run in self.runs if run.standard_error is not None]
        return statistics.median(errors) if errors else None

    @property
    def optimum(self) -> float | None:
        return self.runs[0].optimum

    @property
    def solved(self) -> int:
        return sum(run.solved_at is not None for run in self.runs)

    @property
    def solved_at(self) -> float | None:
        """The median, in which a run that never solved its task counts as infinite."""
        median = statistics.median(map(_steps_to_solve, self.runs))
        return None if math.isinf(median) else median

    @property
    def typical(self) -> Run:
        """The middle run, by how soon and how well it did."""
        ranked = sorted(self.runs, key=lambda run: (_steps_to_solve(run), -run.value))
        return ranked[(len(ranked) - 1) // 2]

    def __repr__(self) -> str:
        return f"<Group {self.learn} on {self.task}: {len(self.runs)} runs>"


@dataclass(frozen=True, eq=False, repr=False)
class Results(Sequence[Run]):
    """Runs in the order of sweep point, learn block, seed and task. They print as a table."""

    name: str
    runs: tuple[Run, ...]
    spec_of: Callable[[Run], Spec | None] = lambda run: None
    """The spec at a run's sweep point, or None if it cannot be compiled here."""
    folder: Path | None = None
    missing: int = 0
    """How many of the planned runs have no result."""
    errors: tuple[Diagnostic, ...] = ()
    """What went wrong with those."""

    @overload
    def __getitem__(self, index: int) -> Run: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Run]: ...

    def __getitem__(self, index: int | slice) -> Run | Sequence[Run]:
        return self.runs[index]

    def __len__(self) -> int:
        return len(self.runs)

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        seeds: dict[object, list[Run]] = {}
        for run in self.runs:
            seeds.setdefault((run.learn, run.task, *run.sweep.items()), []).append(run)
        return tuple(
            Group(runs[0].learn, runs[0].task, runs[0].sweep, tuple(runs))
            for runs in seeds.values()
        )

    @property
    def ok(self) -> bool:
        """Whether every planned run took all its steps."""
        return not (self.missing or self.errors or any(run.failure for run in self.runs))

    def figure(self) -> Figure:
        """The learning curves, as a new Matplotlib figure to edit and save."""
        return views["results_figure"](self)

    def __repr__(self) -> str:
        return views["results_text"](self)

    def _repr_html_(self) -> str:
        return views["results_html"](self)


def _steps_to_solve(run: Run) -> float:
    return math.inf if run.solved_at is None else run.solved_at
