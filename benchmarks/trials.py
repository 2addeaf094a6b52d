"""Training one spec over many seeds, and summing the runs up."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace

import rmlang
from benchmarks.harness import EXAMPLES, Figure
from rmlang.experiment.job import jobs_of
from rmlang.experiment.train import train
from rmlang.learning.algorithms.catalogue import ALGORITHMS
from rmlang.model.algorithm import Learn
from rmlang.model.results import Run
from rmlang.model.settings import Settings
from rmlang.model.spec import Spec


def example(name: str, **constants: float) -> Spec:
    return rmlang.load(EXAMPLES / name, set=constants)


def runs(spec: Spec, algorithm: str, seeds: Iterable[int] = range(10), **settings) -> list[Run]:
    """`algorithm` may name one of the spec's learn blocks, whose settings then apply."""
    learn = Learn(algorithm, algorithm, (next(iter(spec.machines)),), Settings())
    learn = next((one for one in spec.learns if one.name == algorithm), learn)
    entry = ALGORITHMS[learn.algorithm]
    learn = replace(
        learn, settings=entry.settings_from(learn.written, settings), infers=entry.infers
    )
    return [run for seed in seeds for job in jobs_of(spec, learn, seed) for run in train(job)]


def median(runs: Sequence[Run]) -> float:
    return statistics.median(math.inf if run.solved_at is None else run.solved_at for run in runs)


def solved(runs: Sequence[Run]) -> int:
    return sum(run.solved_at is not None for run in runs)


def equivalent(runs: Sequence[Run]) -> int:
    return sum(bool(run.learned and run.learned.equivalent) for run in runs)


def steps_figure(what: str, runs: Sequence[Run], most: float | None = math.inf) -> Figure:
    """Every seed should be solved, in a median of `most` steps. None sets no target."""
    steps = f"{median(runs):,.0f} steps, " if median(runs) < math.inf else ""
    measured = f"{steps}solved {solved(runs)}/{len(runs)}"
    if runs[0].learned:
        measured += f", equivalent {equivalent(runs)}/{len(runs)}"
    if most is None:
        return Figure(what, measured)
    target = f"at most {most:,.0f}" if most < math.inf else "solved"
    return Figure(what, measured, target, solved(runs) == len(runs) and median(runs) <= most)
