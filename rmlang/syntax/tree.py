"""The trees of declarations. A file is a sequence of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from rmlang.syntax.expressions import Expression, Name, Node, Range, Text
from rmlang.syntax.formulas import Formula, Ltl


@dataclass(frozen=True)
class Assignment(Node):
    name: Name
    value: Expression


@dataclass(frozen=True)
class Import(Node):
    path: Text
    bindings: tuple[Assignment, ...]


@dataclass(frozen=True)
class Const(Node):
    name: Name
    value: Expression


@dataclass(frozen=True)
class Def(Node):
    name: Name
    value: Expression


@dataclass(frozen=True)
class Setting(Node):
    """`name = value`. Several values between commas are one `Listing`."""

    name: Name
    value: Expression


@dataclass(frozen=True)
class Option(Node):
    name: Name
    value: Expression


@dataclass(frozen=True)
class Var(Node):
    name: Name
    domain: Range | tuple[Name, ...] | Literal["bool"]
    initial: Expression


@dataclass(frozen=True)
class Branch(Node):
    probability: Expression | None
    updates: tuple[Assignment, ...]


@dataclass(frozen=True)
class Action(Node):
    names: tuple[Name, ...]
    guard: Expression | None
    branches: tuple[Branch, ...]


@dataclass(frozen=True)
class End(Node):
    condition: Expression


@dataclass(frozen=True)
class Push(Node):
    tiles: Text
    direction: Name


@dataclass(frozen=True)
class Block(Node):
    tiles: Text
    condition: Expression


EnvironmentItem: TypeAlias = Setting | Option | Var | Action | End | Push | Block


@dataclass(frozen=True)
class Environment(Node):
    kind: Name
    items: tuple[EnvironmentItem, ...]


@dataclass(frozen=True)
class Label(Node):
    name: Name
    value: Expression | None


@dataclass(frozen=True)
class Labels(Node):
    labels: tuple[Label, ...]


@dataclass(frozen=True)
class Marking(Node):
    """`start`, `final` or `accept`, and the states that it marks."""

    mark: str
    states: tuple[Name, ...]


@dataclass(frozen=True)
class Transition(Node):
    sources: tuple[Name, ...]
    target: Name
    guard: Expression | None
    """None stands for `otherwise`."""
    reward: Expression | None
    updates: tuple[Assignment, ...]


@dataclass(frozen=True)
class Automaton(Node):
    """The body of a `machine` or of a `dfa`."""

    markings: tuple[Marking, ...]
    counters: tuple[Var, ...]
    transitions: tuple[Transition, ...]


@dataclass(frozen=True)
class Machine(Node):
    name: Name
    body: Automaton | Formula
    reward: Expression | None = None
    """What a formula pays."""


@dataclass(frozen=True)
class Advice(Node):
    name: Name
    sign: Name | None
    body: Automaton | Formula


@dataclass(frozen=True)
class Cause(Node):
    premise: Ltl
    conclusion: Ltl


@dataclass(frozen=True)
class Causes(Node):
    causes: tuple[Cause, ...]


@dataclass(frozen=True)
class Learn(Node):
    name: Name
    algorithm: Name
    settings: tuple[Setting, ...]


@dataclass(frozen=True)
class Defaults(Node):
    settings: tuple[Setting, ...]


Declaration: TypeAlias = (
    Import | Const | Def | Environment | Labels | Machine | Advice | Causes | Learn | Defaults
)
