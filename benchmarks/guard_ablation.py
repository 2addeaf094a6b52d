"""What each proposer earns on imperfect logs: the same ones, with each switched off in turn."""

from contextlib import AbstractContextManager, nullcontext
from unittest import mock

from benchmarks.harness import Figure
from benchmarks.imperfect import CONDITIONS, SEEDS, outcome
from rmlang.machine_inference import for_logs
from rmlang.machine_inference.guards import search, starts
from rmlang.machine_inference.proposals import Proposals


def _without_start(start: object) -> AbstractContextManager[object]:
    return mock.patch.object(
        search, "STARTS", [None if one is start else one for one in search.STARTS]
    )


def _off(owner: object, name: str) -> AbstractContextManager[object]:
    return mock.patch.object(owner, name, lambda *arguments, **keywords: None)


SWITCHES = {
    "Nothing": nullcontext(),
    "Guards": _off(Proposals, "by_guards"),
    "The start by EM": _without_start(starts.rounded_by_em),
    "The start by a branch": _without_start(starts.with_best_branch),
    "Sensors": _off(for_logs, "behind_sensors"),
    "Tables": _off(Proposals, "by_exact_search"),
}
_SEEDS = [seed for seed in SEEDS if seed % 5 >= 3]
"""Two ways and trees, the hardest kinds."""


def measure() -> list[Figure]:
    for flaws in CONDITIONS.values():  # Loads the kernels and the solver.
        outcome(flaws, 0)
    figures = []
    for name, switch in SWITCHES.items():
        with switch:
            found = [[outcome(flaws, seed) for seed in _SEEDS] for flaws in CONDITIONS.values()]
        cells = (
            f"{sum(one.is_true for one in row)} ({sum(one.seconds for one in row):.0f} s)"
            for row in found
        )
        figures.append(Figure(f"True of {len(_SEEDS)}, without: {name}", "; ".join(cells)))
    return figures
