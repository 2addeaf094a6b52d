"""The trees of declarations. A file is a sequence of them."""

from typing import Literal

from rmlang.syntax.ast.expressions import Expression, Name, Range, Text
from rmlang.syntax.ast.formulas import Formula, Ltl
from rmlang.syntax.ast.nodes import Node


class Assignment(Node):
    name: Name
    value: Expression


class Import(Node):
    path: Text
    bindings: tuple[Assignment, ...]


class Const(Node):
    name: Name
    value: Expression


class Def(Node):
    name: Name
    value: Expression


class Setting(Node):
    """`name = value`. Several values between commas are one `Listing`."""

    name: Name
    value: Expression


class Option(Node):
    name: Name
    value: Expression


class Var(Node):
    name: Name
    domain: Range | tuple[Name, ...] | Literal["bool"]
    initial: Expression


class Branch(Node):
    probability: Expression | None
    updates: tuple[Assignment, ...]


class Action(Node):
    names: tuple[Name, ...]
    guard: Expression | None
    branches: tuple[Branch, ...]


class End(Node):
    condition: Expression


class Push(Node):
    tiles: Text
    direction: Name


class Block(Node):
    tiles: Text
    condition: Expression


type EnvironmentItem = Setting | Option | Var | Action | End | Push | Block


class Environment(Node):
    kind: Name
    items: tuple[EnvironmentItem, ...]


class Label(Node):
    name: Name
    value: Expression | None


class Labels(Node):
    labels: tuple[Label, ...]


class Marking(Node):
    """`start`, `final` or `accept`, and the states that it marks."""

    mark: str
    states: tuple[Name, ...]


class Transition(Node):
    sources: tuple[Name, ...]
    target: Name
    guard: Expression | None
    """None stands for `otherwise`."""
    reward: Expression | None
    updates: tuple[Assignment, ...]


class Automaton(Node):
    """The body of a `machine` or of a `dfa`."""

    markings: tuple[Marking, ...]
    counters: tuple[Var, ...]
    transitions: tuple[Transition, ...]


class Machine(Node):
    name: Name
    body: Automaton | Formula
    reward: Expression | None = None
    """What a formula pays."""


class Advice(Node):
    name: Name
    sign: Name | None
    body: Automaton | Formula


class Cause(Node):
    premise: Ltl
    conclusion: Ltl


class Causes(Node):
    causes: tuple[Cause, ...]


class Learn(Node):
    name: Name
    algorithm: Name
    settings: tuple[Setting, ...]


class Defaults(Node):
    settings: tuple[Setting, ...]


type Declaration = (
    Import | Const | Def | Environment | Labels | Machine | Advice | Causes | Learn | Defaults
)
