"""The trees of expressions."""

from typing import Literal

from rmlang.syntax.ast.nodes import Node


class Name(Node):
    text: str


class Scalar(Node):
    """A number, `true` or `false`."""

    value: bool | int | float


class Text(Node):
    value: str


class At(Node):
    tiles: Text


class Call(Node):
    function: Name
    arguments: tuple[Expression, ...]


class Index(Node):
    subject: Name
    index: Expression


class Listing(Node):
    items: tuple[Expression, ...]


class Prefix(Node):
    op: Literal["!", "-", "+"]
    operand: Expression


class Arithmetic(Node):
    """A chain that is read from the left, with one operator between each two operands."""

    ops: tuple[str, ...]
    operands: tuple[Expression, ...]


class Logic(Node):
    op: Literal["&", "|"]
    operands: tuple[Expression, ...]


class Comparison(Node):
    op: str
    left: Expression
    right: Expression


class Range(Node):
    low: Expression
    high: Expression


class Membership(Node):
    subject: Expression
    members: tuple[Expression | Range, ...]


class Conditional(Node):
    condition: Expression
    then: Expression
    otherwise: Expression


Expression = (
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


def is_word(expression: Expression, word: str) -> bool:
    return isinstance(expression, Name) and expression.text == word
