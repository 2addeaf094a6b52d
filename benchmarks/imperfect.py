"""`rmlang.infer` on logs with idle labels, mistakes, noise and unreliable labels."""

import statistics
import time
from collections.abc import Iterator
from typing import NamedTuple

import rmlang
from benchmarks.harness import Figure
from benchmarks.imperfect_logs import Flaws, generated, is_true, recorded, with_rare_reward

SEEDS = range(200, 220)
CONDITIONS = {
    "20 idle labels": Flaws(idle_labels=20),
    "Mistakes in 3% of the episodes": Flaws(mistakes=0.03),
    "Normal noise of deviation 0.3": Flaws(deviation=0.3),
    "Labels missed 5% and imagined 1%": Flaws(2000, missed=0.05, imagined=0.01),
}
ALL_FOUR = Flaws(2000, 20, 0.03, 0.3, 0.05, 0.01)
_SECONDS = 5


class Outcome(NamedTuple):
    is_true: bool
    states: int
    seconds: float


def outcome(flaws: Flaws, seed: int) -> Outcome:
    truth = generated(seed)
    episodes, started = recorded(truth, flaws, seed), time.process_time()
    try:
        learned = rmlang.infer(episodes)
    except rmlang.RmlangError:
        return Outcome(False, 0, time.process_time() - started)
    seconds = time.process_time() - started
    return Outcome(is_true(learned.machine, truth), learned.states, seconds)


def measure() -> list[Figure]:
    for flaws in CONDITIONS.values():  # Loads the kernels and the solver.
        outcome(flaws, 0)
    return [*_conditions(), _rare_reward()]


def _conditions() -> Iterator[Figure]:
    for what, flaws in CONDITIONS.items():
        found = [outcome(flaws, seed) for seed in SEEDS]
        in_time = sum(one.is_true and one.seconds <= _SECONDS for one in found)
        measured = f"{_summary(found)}; {in_time} within {_SECONDS} s"
        yield Figure(what, measured, f"19, within {_SECONDS} s", in_time >= 19)
        more = [outcome(flaws._replace(episodes=10 * flaws.episodes), seed) for seed in SEEDS[:5]]
        grown = sum(
            one.states > len(generated(seed).next) for seed, one in zip(SEEDS, more, strict=False)
        )
        ratio = sum(one.seconds for one in more) / sum(one.seconds for one in found[:5])
        measured = f"{_summary(more)}; {grown} with extra states, {ratio:.1f} times the time"
        yield Figure("Ten times the episodes", measured, "none, 10", not grown and ratio <= 10)
    found = [outcome(ALL_FOUR, seed) for seed in SEEDS]
    yield Figure("All four at once", _summary(found), "15", sum(one.is_true for one in found) >= 15)


def _rare_reward() -> Figure:
    learned = [rmlang.infer(with_rare_reward(seed)) for seed in SEEDS]
    kept = sum(one.found == ("exact rewards",) and one.machine.means.max() == 5 for one in learned)
    return Figure("A reward in 3 of 300 episodes", f"kept in {kept} of 20", "all", kept == 20)


def _summary(found: list[Outcome]) -> str:
    seconds = [one.seconds for one in found]
    return (
        f"{sum(one.is_true for one in found)} of {len(found)} true"
        f" (median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s)"
    )
