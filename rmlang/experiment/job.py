"""The unit of work: one learn block, seed and sweep point."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rmlang.learning.algorithms.catalogue import catalogue
from rmlang.machine_inference.plugged import METHODS, Method
from rmlang.model.algorithm import Algorithm, Learn
from rmlang.model.spec import Constant, Spec


@dataclass(frozen=True, eq=False)
class Job:
    """It carries its algorithm and inference, which a worker may not have registered."""

    spec: Spec
    learn: Learn
    algorithm: Algorithm
    method: Method | None
    tasks: tuple[str, ...]
    """Several only for an algorithm that learns them together."""
    seed: int
    sweep: Mapping[str, Constant] = field(default_factory=dict)
    keep_traces: bool = False

    @property
    def users_code(self) -> dict[str, object]:
        """Its algorithm and its inference method, by name, if a user wrote them."""
        found: dict[str, object] = {}
        if self.algorithm.code:
            found[f"algorithm `{self.algorithm.name}`"] = self.algorithm.code
        if self.method:
            found[f"inference method `{self.method.name}`"] = self.method.function
        return found


def jobs_of(
    spec: Spec,
    learn: Learn,
    seed: int,
    sweep: Mapping[str, Constant] = frozendict(),
    keep_traces: bool = False,
) -> list[Job]:
    algorithm = catalogue().algorithms[learn.algorithm]
    method = METHODS.get(learn.settings.inference)
    together = [learn.tasks] if algorithm.learns_tasks_together else [(one,) for one in learn.tasks]
    return [
        Job(spec, learn, algorithm, method, tasks, seed, dict(sweep), keep_traces)
        for tasks in together
    ]
