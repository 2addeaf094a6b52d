"""What a run found. Plain records, so that they can be stored and read back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from rmlang.diagnostics import Diagnostic
from rmlang.model.alphabet import Trace
from rmlang.model.display import views
from rmlang.model.machine import RewardMachine
from rmlang.model.policy import Policy
from rmlang.model.sample import Sample
from rmlang.model.settings import Settings
from rmlang.model.spec import Constant


@dataclass(frozen=True)
class Event:
    """A turn in a run's story: a new hypothesis, or an advice dropped."""

    step: int
    kind: Literal["hypothesis", "dropped"]
    states: int | None = None
    """The size of the new hypothesis."""
    advice: str | None = None
    trace: Trace | None = None
    """The episode that refuted the advice, up to the step that did, if a single one did."""


@dataclass(frozen=True, eq=False)
class Learned:
    """The final hypothesis of a learner that is not given the machine."""

    machine: RewardMachine
    minimal: bool
    assumes: tuple[str, ...] = ()
    equivalent: bool | None = None
    """None where the environment has no model or the true machine is unknown."""
    differs_on: Trace | None = None
    misfits: int = 0
    """How many of the steps that inference was given it does not explain."""
    is_noisy: bool = False
    """Whether it takes the rewards to be noisy."""

    @property
    def source(self) -> str:
        """A `machine` block to paste into a spec."""
        return views["machine_source"](self.machine)


@dataclass(frozen=True, eq=False)
class Run:
    """One learn block on one task, seed and sweep point."""

    learn: str
    algorithm: str
    task: str
    seed: int
    settings: Settings
    constants: Mapping[str, Constant]
    steps: int
    seconds: float
    value: float
    optimum: float | None
    solved_at: int | None
    curve: tuple[tuple[int, float], ...]
    """The greedy policy's value at each evaluation, as (step, value)."""
    policy: Policy
    sampled: bool = False
    """Whether values are estimates from episodes, for want of a model."""
    standard_error: float | None = None
    """Of a sampled `value`."""
    learned: Learned | None = None
    events: tuple[Event, ...] = ()
    route: tuple[int, ...] = ()
    """On a grid, the states that the policy passes when each step has its likeliest outcome."""
    failure: Diagnostic | None = None
    """Why the run stopped early. The other fields hold what it had learned by then."""
    sweep: Mapping[str, Constant] = field(default_factory=dict)
    """The swept values of this run."""
    traces: Sample | None = None
    """The training episodes, if they were asked for."""
    horizon_counted: bool = True
    """False in old run folders, whose exact figures are those of endless episodes."""
    changed: tuple[str, ...] = ()
    """The settings that differ from the algorithm's defaults."""
    improved: bool = False
    """Whether this is rmlang's own version of an algorithm that has a paper."""

    @property
    def taken_settings(self) -> Mapping[str, object]:
        return vars(self.settings)

    @property
    def method(self) -> str:
        """The algorithm, with a plus if it is `improved`."""
        return self.algorithm + "+" * self.improved

    @property
    def name(self) -> str:
        """The learn block's, with the plus that its algorithm has."""
        if self.learn == self.algorithm:
            return self.method
        return f"{self.learn} ({self.method})" if self.method != self.algorithm else self.learn

    @property
    def dropped_advice(self) -> tuple[str, ...]:
        return tuple(event.advice for event in self.events if event.advice)
