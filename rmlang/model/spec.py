"""A compiled `.rm` file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rmlang.diagnostics import Diagnostic, Source, Span
from rmlang.model.advice import Advice, Cause
from rmlang.model.external import GymDeclaration
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.settings import Learn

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
    labels: Mapping[str, Span] = field(default_factory=dict)
    """Where each label is declared."""
    machines: Mapping[str, RewardMachine] = field(default_factory=dict)
    advice: Mapping[str, Advice] = field(default_factory=dict)
    causes: tuple[Cause, ...] = ()
    learns: tuple[Learn, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()

    def __repr__(self) -> str:
        return f"<Spec {self.source.name}: machines {', '.join(self.machines) or 'none'}>"
