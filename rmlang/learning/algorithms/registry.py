"""Every algorithm that a `learn` block can name, and what each is given and must give."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from rmlang.diagnostics import Diagnostic
from rmlang.model.advice import Advice
from rmlang.model.algorithm import Algorithm
from rmlang.model.machine import RewardMachine
from rmlang.model.settings import Setting
from rmlang.registry import Registry
lazy from rmlang.machine_inference.plugged import Method
lazy from rmlang.model.policy import Policy
lazy from rmlang.model.python_policy import AnyPolicy
lazy from rmlang.model.results import Event, Learned

ALGORITHMS: Registry[Algorithm] = Registry("algorithm")


class Given(NamedTuple):
    """What a learner may know before its first step."""

    tasks: Sequence[RewardMachine] = ()
    """Empty unless the algorithm sees the machine, as `played` is."""
    played: Sequence[RewardMachine] = ()
    """The tasks as training episodes pay and end, which causes may cut short."""
    advice: Sequence[Advice] = ()
    method: Method | None = None
    """A user's own inference."""


class Learner(Protocol):
    events: list[Event]

    def run(self) -> Diagnostic | None:
        """Take all the run's steps, or return why that could not be done."""

    def policies_on_trial(self) -> AbstractContextManager[Sequence[AnyPolicy]]:
        """The greedy policy for each task, as it stands. Trying them must change nothing."""

    def stored(self, policy: Any) -> Policy:
        """One of those as tables."""

    def learned(self) -> Learned | None:
        """The hypothesis, where the machine is hidden."""


def algorithm[Build: Callable[[Any, Given], Learner]](
    name: str, settings: Mapping[str, Setting], **facts: Any
) -> Callable[[Build], Build]:
    """Register a built-in algorithm. `facts` are the other fields of an `Algorithm`."""

    def register(build: Build) -> Build:
        ALGORITHMS.add_built_in(name, Algorithm(name, build, settings, **facts))
        return build

    return register
