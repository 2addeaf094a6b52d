"""The hidden learners where rewards have noise of unknown size, and labels may be idle."""

import statistics
from collections.abc import Iterator, Sequence

import rmlang
from benchmarks import tasks
from benchmarks.harness import EXAMPLES, Figure
from benchmarks.trials import equivalent, example, median, runs, solved, steps_figure
from rmlang.model.results import Run

SEEDS = range(100, 180)
_STEPS = 100_000


def measure() -> list[Figure]:
    runs(example("market.rm"), "srmi", [0], steps=3000)  # Loads the kernels.
    return [*_unknown_noise(), *_generated(), *_idle_labels()]


def _unknown_noise() -> Iterator[Figure]:
    market = runs(example("market.rm"), "srmi")
    figure = steps_figure("`srmi`, market", market, 30_000)
    yield figure._replace(met=figure.met and equivalent(market) >= 9)
    mining = rmlang.loads('import "mining.rm"', name=str(EXAMPLES / "unknown.rm"))
    bounded = runs(mining, "srmi", noise=0.4, steps=_STEPS)
    yield steps_figure("`srmi`, mining, with `noise`", bounded)
    yield steps_figure("The same without", runs(mining, "srmi", steps=_STEPS), 2 * median(bounded))


def _generated() -> Iterator[Figure]:
    for algorithm in "active", "srmi", "jirp":
        noisy = {seed: seed // 4 % 2 == 1 for seed in SEEDS}
        seeds = [seed for seed in SEEDS if algorithm != "jirp" or not noisy[seed]]
        found = [_run(tasks.mixed(seed, noisy[seed]), algorithm, seed) for seed in seeds]
        figure = steps_figure(f"`{algorithm}`, mixed tasks", found)
        longest = max(run.seconds for run in found)
        yield figure._replace(
            measured=f"{figure.measured}; {_seconds(found):.1f} s, {longest:.1f} s at most"
        )


def _idle_labels() -> Iterator[Figure]:
    for algorithm in "active", "srmi", "jirp":
        without, found = (
            [_run(tasks.mixed(seed, idle=idle), algorithm, seed) for seed in SEEDS[:20]]
            for idle in (0, 20)
        )
        steps, time = median(found) / median(without), _seconds(found) / _seconds(without)
        yield Figure(
            f"`{algorithm}`, 20 idle labels against none",
            f"{steps:.1f} times the steps, {time:.1f} times the time, solved {solved(found)}/20",
            "twice",
            max(steps, time) <= 2,
        )


def _run(text: str, algorithm: str, seed: int) -> Run:
    return runs(rmlang.loads(text), algorithm, [seed], steps=_STEPS)[0]


def _seconds(found: Sequence[Run]) -> float:
    return statistics.median(run.seconds for run in found)
