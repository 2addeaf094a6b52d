"""The trees of LTL formulas and regular expressions.

Spellings are normalised (`&&` and `∧` are `&`, `GF a` is `G F a`, `X[!]` is `X`), and brackets
leave no node. No tree is deeper than `limits.NESTING_DEPTH`. Equality ignores spans.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Literal

from rmlang.syntax.ast.expressions import Expression, Scalar
from rmlang.syntax.ast.nodes import Node


class Label(Node):
    name: str

    @property
    def quoted(self) -> bool:
        return self.span.text.startswith('"')


class Truth(Node):
    value: bool


class Unary(Node):
    """`X` is the strong next, and `WX` the weak one."""

    op: Literal["!", "X", "WX", "F", "G"]
    operand: Ltl


class Bounded(Node):
    """`F[low:high]` (strong) or `G[low:high]` (weak); step 0 is this one.

    `X[n]` and `WX[n]` have `low == high == n`.
    """

    op: Literal["X", "WX", "F", "G"]
    low: Expression
    high: Expression
    operand: Ltl


class Junction(Node):
    """A chain of two or more operands."""

    op: Literal["&", "|"]
    operands: tuple[Ltl, ...]


class Binary(Node):
    op: Literal["->", "<->", "U", "R", "W", "M"]
    left: Ltl
    right: Ltl


Ltl = Label | Truth | Unary | Bounded | Junction | Binary


class Step(Node):
    """One step on which `guard` holds. It has no temporal operator; that of `.` is `true`."""

    guard: Ltl


class Sequence(Node):
    parts: tuple[Regex, ...]


class Choice(Node):
    options: tuple[Regex, ...]


class Repeat(Node):
    """`low` to `high` times; None is no upper bound."""

    operand: Regex
    low: Expression
    high: Expression | None


Regex = Step | Sequence | Choice | Repeat
Formula = Ltl | Regex
"""These three are plain unions, since `isinstance` does not take a `type` alias."""


def count(bound: Expression) -> int:
    """A bound's value, once `compiler.bounds` has worked it out."""
    assert isinstance(bound, Scalar)
    return int(bound.value)


def children(formula: Formula) -> tuple[Formula, ...]:
    match formula:
        case Unary(operand=only) | Bounded(operand=only) | Repeat(operand=only) | Step(guard=only):
            return (only,)
        case Junction(operands=many) | Sequence(parts=many) | Choice(options=many):
            return many
        case Binary(left=left, right=right):
            return (left, right)
    return ()


def with_children[Tree: Formula](formula: Tree, change: Callable[[Formula], Formula]) -> Tree:
    parts: dict[str, Any] = {}
    for name, part in vars(formula).items():
        if isinstance(part, tuple):
            parts[name] = tuple(map(change, part))
        elif isinstance(part, Formula):
            parts[name] = change(part)
    return replace(formula, **parts)


def labels_in(formula: Formula) -> Iterator[Label]:
    """Every mention of a label, from left to right."""
    if isinstance(formula, Label):
        yield formula
    for child in children(formula):
        yield from labels_in(child)


def is_temporal(formula: Formula) -> bool:
    """Whether it speaks of more than one step."""
    if isinstance(formula, Unary | Binary | Bounded) and formula.op.isalpha():
        return True
    return any(map(is_temporal, children(formula)))
