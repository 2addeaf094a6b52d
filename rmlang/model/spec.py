"""A compiled `.rm` file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rmlang.diagnostics import Diagnostic, Source, Span, did_you_mean, error
from rmlang.model.advice import Advice, Cause
from rmlang.model.algorithm import Learn
from rmlang.model.external import EnvironmentObject, GymDeclaration
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp

type Constant = bool | int | float | str


@dataclass(frozen=True, eq=False, repr=False)
class Spec:
    """With an `mdp`, every machine and DFA is a table over its alphabet."""

    source: Source
    included: tuple[Source, ...] = ()
    """The imports and maps that were read. Each one's name is its path."""
    overrides: Mapping[str, Constant] = field(default_factory=dict)
    constants: Mapping[str, Constant] = field(default_factory=dict)
    """Every constant's value, with `overrides` applied."""
    mdp: Mdp | None = None
    """The environment's model, if it has one."""
    gymnasium: GymDeclaration | None = None
    environment_object: EnvironmentObject | None = None
    labels: Mapping[str, Span] = field(default_factory=dict)
    """Where each label is declared."""
    machines: Mapping[str, RewardMachine] = field(default_factory=dict)
    advice: Mapping[str, Advice] = field(default_factory=dict)
    causes: tuple[Cause, ...] = ()
    learns: tuple[Learn, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()

    def machine_named(self, task: str | None) -> RewardMachine:
        """For a function's `task`, which may be left out where there is only one."""
        name, names = self.source.name, ", ".join(self.machines)
        if not self.machines:
            raise error(f"{name} has no machine")
        if task is None and len(self.machines) > 1:
            raise error(f"{name} has several machines", help=f"pass task= one of {names}")
        if task is not None and task not in self.machines:
            hint = did_you_mean(str(task), self.machines) or f"its machines are {names}"
            raise error(f"{name} has no machine `{task}`", help=hint)
        return self.machines[task or next(iter(self.machines))]

    def __repr__(self) -> str:
        return f"<Spec {self.source.name}: machines {', '.join(self.machines) or 'none'}>"
