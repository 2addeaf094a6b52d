"""HRM's trade-off: it reaches a rewarded run before QRM, and may then stay below the optimum."""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence

import rmlang
from benchmarks import tasks
from benchmarks.harness import Figure
from benchmarks.trials import example, runs, solved
from rmlang.model.results import Run
from rmlang.model.spec import Spec

_STEPS = 3_000_000
_LEARNERS = {
    "`hrm`, `paper = true`": ("hrm", {"paper": True}),
    "`hrm`": ("hrm", {}),
}


def _craft(goals: int, slip: float = 0) -> Callable[[int], Spec]:
    return lambda seed: rmlang.loads(
        tasks.craft(100 + seed, 41, slip=slip) + tasks.sequence(100 + seed, "abcdefgh", goals)
    )


_TASKS: dict[str, Callable[[int], Spec]] = {
    "Office deliver": lambda seed: example("office/deliver.rm"),
    "Office deliver with slip": lambda seed: example("office/deliver.rm", slippery=0.1),
    "Office patrol": lambda seed: example("office/patrol.rm"),
    "Office, 8 goals": lambda seed: example("office/errands.rm"),
    "Craft, the example": lambda seed: example("craft.rm"),
    "Craft, 2 goals": _craft(2),
    "Craft, 4 goals": _craft(4),
    "Craft with slip, 4 goals": _craft(4, 0.1),
}


def measure() -> list[Figure]:
    return list(_figures())


def _figures() -> Iterator[Figure]:
    for what, task in _TASKS.items():
        specs = [task(seed) for seed in range(10)]
        flat = _trained(specs, "qrm", paper=True)
        yield Figure(f"`qrm`, `paper = true`, {what}", _summary(flat))
        for name, (algorithm, settings) in _LEARNERS.items():
            found = _trained(specs, algorithm, **settings)
            is_sooner = _first_rewarded(found) < _first_rewarded(flat)
            yield Figure(f"{name}, {what}", _summary(found), "sooner", is_sooner)


def _trained(specs: Sequence[Spec], algorithm: str, **settings) -> list[Run]:
    return [
        run
        for seed, spec in enumerate(specs)
        for run in runs(spec, algorithm, [seed], steps=_STEPS, **settings)
    ]


def _first_rewarded(found: Sequence[Run]) -> float:
    """The median step at which the greedy policy first earns a hundredth of the optimum. Under
    slip, any policy earns a little."""
    return statistics.median(
        next((step for step, value in run.curve if value > run.optimum / 100), math.inf)
        for run in found
    )


def _summary(found: Sequence[Run]) -> str:
    share = statistics.median(run.value / run.optimum for run in found)
    speed = statistics.median(run.steps / run.seconds for run in found) / 1e6
    return (
        f"rewarded at {_first_rewarded(found):,.0f} steps, ends at {share:.0%} of the optimum, "
        f"solved {solved(found)}/{len(found)}, {speed:.1f} million steps/s"
    )
