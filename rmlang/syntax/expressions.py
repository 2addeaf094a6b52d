"""The trees of expressions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rmlang.diagnostics import Span


@dataclass(frozen=True)
class Node:
    """A piece of a file. Equality ignores where it stands."""

    span: Span = field(compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Name(Node):
    text: str


@dataclass(frozen=True)
class Scalar(Node):
    """A number, `true` or `false`."""

    value: bool | int | float


@dataclass(frozen=True)
class Text(Node):
    value: str


@dataclass(frozen=True)
class At(Node):
    tiles: Text


@dataclass(frozen=True)
class Call(Node):
    function: Name
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Index(Node):
    subject: Name
    index: Expression


@dataclass(frozen=True)
class Listing(Node):
    items: tuple[Expression, ...]


@dataclass(frozen=True)
class Prefix(Node):
    op: Literal["!", "-", "+"]
    operand: Expression


@dataclass(frozen=True)
class Arithmetic(Node):
    """A chain that is read from the left, with one operator between each two operands."""

    ops: tuple[str, ...]
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Logic(Node):
    op: Literal["&", "|"]
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Comparison(Node):
    op: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Range(Node):
    low: Expression
    high: Expression


@dataclass(frozen=True)
class Membership(Node):
    subject: Expression
    members: tuple[Expression | Range, ...]


@dataclass(frozen=True)
class Conditional(Node):
    condition: Expression
    then: Expression
    otherwise: Expression


Expression: TypeAlias = (
    Name
    | Scalar
    | Text
    | At
    | Call
    | Index
    | Listing
    | Prefix
    | Arithmetic
    | Logic
    | Comparison
    | Membership
    | Conditional
)


def walk(*roots: object) -> Iterator[Node]:
    """Every node in these trees, in reading order."""
    pending = list(roots[::-1])
    while pending:
        item = pending.pop()
        if isinstance(item, tuple):
            pending += item[::-1]
        elif isinstance(item, Node):
            yield item
            pending += reversed(vars(item).values())
