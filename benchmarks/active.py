"""The `active` learner: on the examples, on long tasks, and beside `jirp` on generated ones."""

from collections.abc import Iterator

import rmlang
from benchmarks import tasks
from benchmarks.harness import Figure
from benchmarks.trials import equivalent, example, median, runs, solved, steps_figure
from rmlang.model.results import Run

SEEDS = range(100, 110)
"""Each run gets a task of its own, from a generator seed that was not used for tuning."""
GOALS, KINDS = tasks.OFFICE_GOALS, "abcdefgh"
SUITE = {
    "Office, 4 goals, plants fatal": lambda seed: (
        tasks.office() + tasks.sequence(seed, GOALS, 4, hazard="plant")
    ),
    "Office, 5 goals with a repeat": lambda seed: (
        tasks.office() + tasks.sequence(seed, GOALS, 5, repeats=True)
    ),
    "Office, 3 goals in any order": lambda seed: (
        tasks.office() + tasks.any_order(seed, GOALS, 3, hazard="plant")
    ),
    "Office, branching": lambda seed: tasks.office() + tasks.branching(seed, GOALS),
    "21×21, 6 goals and a hazard": lambda seed: (
        tasks.craft(seed, 21) + tasks.sequence(seed, KINDS[:-1], 6, hazard="h")
    ),
    "21×21 with slip, 3 goals": lambda seed: (
        tasks.craft(seed, 21, slip=0.1) + tasks.sequence(seed, KINDS, 3)
    ),
    "41×41, 2 goals in any order": lambda seed: tasks.craft(seed) + tasks.any_order(seed, KINDS, 2),
}


def measure() -> list[Figure]:
    return [*_office(), *_long_tasks(), *_suite()]


def generated(text_for, algorithm: str = "active", **settings) -> list[Run]:
    return [runs(rmlang.loads(text_for(seed)), algorithm, [seed], **settings)[0] for seed in SEEDS]


def _office() -> Iterator[Figure]:
    for name in ("deliver", "patrol"):
        firm, what = example(f"office/{name}.rm"), f"Office {name}"
        yield steps_figure(what, runs(firm, "active"), 6_000)
        right = equivalent(runs(firm, "active", steps=50_000))
        yield Figure(f"{what}, equivalent at 50,000 steps", f"{right}/10", "9/10", right >= 9)
        slippery = runs(example(f"office/{name}.rm", slippery=0.1), "active")
        yield steps_figure(f"{what} with slip", slippery, 40_000)


def _long_tasks() -> Iterator[Figure]:
    for goals, most in [(8, 80_000), (12, 300_000)]:
        found = generated(lambda seed, n=goals: tasks.office(2000) + tasks.sequence(seed, GOALS, n))
        yield steps_figure(f"Office, {goals} goals", found, most)
        slowest = max(run.seconds for run in found)
        yield Figure("The slowest of those runs", f"{slowest:.1f} s", "60 s", slowest < 60)
    branching = generated(lambda seed: tasks.craft(seed) + tasks.branching(seed, KINDS))
    yield steps_figure("41×41, branching, 7 states", branching, 60_000)
    mining = generated(tasks.wide_mining, noise=0.4, steps=100_000)
    figure = steps_figure("41×41 Mining, 1 ± 0.2 against 1.1 ± 0.2", mining, 100_000)
    yield figure._replace(target="both within 100,000", met=figure.met and equivalent(mining) == 10)


def _suite() -> Iterator[Figure]:
    def beside(what: str, active: list[Run], passive: list[Run]) -> Figure:
        both = [f"{median(one):,.0f} ({solved(one)}/10)" for one in (active, passive)]
        return Figure(f"{what}: `active` against `{passive[0].algorithm}`", " against ".join(both))

    for what, text_for in SUITE.items():
        yield beside(what, *(generated(text_for, one, steps=300_000) for one in ("active", "jirp")))
    for name, passive, noise in [
        ("shop", "jirp", 0),
        ("harvest", "srmi", 0.4),
        ("mining", "srmi", 0.4),
    ]:
        spec = example(f"{name}.rm")
        yield beside(name, runs(spec, "active", noise=noise, steps=100_000), runs(spec, passive))
