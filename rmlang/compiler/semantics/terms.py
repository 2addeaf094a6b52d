"""Checked expressions, and their two evaluators: for one frame, and for arrays of frames.

A frame is a sequence of values that `Slot`s index. Both evaluators give the same values, and
neither fails on a branch that is not taken. A value of an enumeration is its index.
"""

import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from functools import cached_property, reduce
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rmlang import limits
from rmlang.diagnostics import Span
from rmlang.syntax.ast.nodes import Record

type Kind = Literal["number", "truth", "string", "unknown"] | tuple[str, ...]
"""A tuple is an enumeration. What a Gymnasium step holds is `unknown` until it is used."""

type Function = Callable[[Sequence[Any]], Any]
type Columns = Mapping[int, NDArray[Any]]

_LARGEST = sys.float_info.max
_BY_ZERO = "division by zero"
_NOT_FINITE = "this number is too large"
_NOT_EXACT = "this number is too large for `//` and `%` to be exact"
_DIVISIONS = frozenset({"/", "//", "%"})


def _is_rounding_error(value: Any, whole: Any) -> Any:
    return abs(value - whole) <= 1e-9 + 1e-15 * abs(value)


def snapped(value: float) -> float:
    """The whole number that only rounding keeps `value` from, as in `3 * 0.1 * 10`; or `value`."""
    return round(value) if _is_rounding_error(value, round(value)) else value


def _all_snapped(values: NDArray[Any]) -> NDArray[Any]:
    whole = np.rint(values)
    return np.where(_is_rounding_error(values, whole), whole, values)


_OPERATIONS: frozendict[str, tuple[Callable[..., Any], Callable[..., Any]]] = frozendict(
    {
        "+": (operator.add, np.add),
        "*": (operator.mul, np.multiply),
        "/": (operator.truediv, np.divide),
        "//": (operator.floordiv, np.floor_divide),
        "%": (operator.mod, np.mod),
        "min": (min, np.minimum),
        "max": (max, np.maximum),
        "abs": (abs, np.abs),
        "snap": (snapped, _all_snapped),
        "-": (operator.neg, np.negative),
        "!": (operator.not_, np.logical_not),
        "==": (operator.eq, np.equal),
        "!=": (operator.ne, np.not_equal),
        "<": (operator.lt, np.less),
        "<=": (operator.le, np.less_equal),
        ">": (operator.gt, np.greater),
        ">=": (operator.ge, np.greater_equal),
    }
)


class Fault(Exception):
    """An evaluation failed. Whoever catches it knows what the frame stands for."""

    def __init__(
        self, message: str, span: Span | None, row: int = 0, help: str | None = None
    ) -> None:
        super().__init__(message)
        self.message, self.span, self.row, self.help = message, span, row, help


class Term(Record):
    kind: Kind
    operands: tuple[Term, ...] = field(default=(), kw_only=True)

    @cached_property
    def size(self) -> int:
        return 1 + sum(operand.size for operand in self.operands)

    @cached_property
    def depth(self) -> int:
        return 1 + max((operand.depth for operand in self.operands), default=0)

    @cached_property
    def function(self) -> Function:
        """Evaluates one frame."""
        return self._function()

    def over(self, columns: Columns, rows: int) -> NDArray[Any]:
        """The value in each of `rows` frames, given as one array a slot."""
        with np.errstate(all="ignore"):
            values = self._array(columns, np.True_)
        return values if np.ndim(values) else np.full(rows, values)

    def _function(self) -> Function:
        raise NotImplementedError

    def _array(self, columns: Columns, live: Any) -> Any:
        """Only the rows that are `live` can fail."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "function"}


class Value(Term):
    value: Any

    def _function(self) -> Function:
        value = self.value
        return lambda frame: value

    def _array(self, columns: Columns, live: Any) -> Any:
        return float(self.value) if self.kind == "number" else self.value


TRUE = Value("truth", True)
FALSE = Value("truth", False)


class Slot(Term):
    index: int

    def _function(self) -> Function:
        return operator.itemgetter(self.index)

    def _array(self, columns: Columns, live: Any) -> Any:
        return columns[self.index]


class Holds(Term):
    """Whether a label is in the letter, which is the frame's last value."""

    label: str

    def _function(self) -> Function:
        label = self.label
        return lambda frame: label in frame[-1]


class Lookup(Term):
    """A table's entry, with one operand for each of its one or two axes."""

    table: NDArray[Any]

    def _function(self) -> Function:
        table = self.table.data
        row, *rest = (operand.function for operand in self.operands)
        if not rest:
            return lambda frame: table[row(frame)]
        column = rest[0]
        return lambda frame: table[row(frame), column(frame)]

    def _array(self, columns: Columns, live: Any) -> Any:
        return self.table[tuple(operand._array(columns, live) for operand in self.operands)]


class Apply(Term):
    """An operation that needs all its operands. `+`, `min` and `max` take any number of them."""

    op: str
    span: Span | None = None

    def _function(self) -> Function:
        operation, span = _OPERATIONS[self.op][0], self.span
        functions = [operand.function for operand in self.operands]
        first, second = functions[0], functions[-1]
        if len(functions) == 1:
            return lambda frame: operation(first(frame))
        if self.kind == "truth":
            if isinstance(self.operands[1], Value):
                constant = self.operands[1].value
                return lambda frame: operation(first(frame), constant)
            return lambda frame: operation(first(frame), second(frame))
        if len(functions) > 2:
            others = functions[:-1]

            def first(frame: Sequence[Any]) -> Any:
                return reduce(operation, [function(frame) for function in others])

        bound = limits.WHOLE_NUMBER if self.op in ("//", "%") else None

        def calculate(frame: Sequence[Any]) -> Any:
            left = first(frame)
            if bound and abs(left) >= bound:
                raise Fault(_NOT_EXACT, span)
            try:
                result = operation(left, second(frame))
            except ZeroDivisionError:
                raise Fault(_BY_ZERO, span) from None
            except OverflowError:
                raise Fault(_NOT_FINITE, span) from None
            if abs(result) <= _LARGEST:
                return result
            raise Fault(_NOT_FINITE, span)

        return calculate

    def _array(self, columns: Columns, live: Any) -> Any:
        operation = _OPERATIONS[self.op][1]
        values = (operand._array(columns, live) for operand in self.operands)
        result = next(values)
        if len(self.operands) == 1:
            return operation(result)
        if self.kind == "truth":
            return operation(result, next(values))
        for value in values:
            if self.op in ("//", "%"):
                self._refuse(live & (np.abs(result) >= limits.WHOLE_NUMBER), _NOT_EXACT)
            if self.op in _DIVISIONS:
                self._refuse(live & (value == 0), _BY_ZERO)
            result = operation(result, value, dtype=np.float64)
        self._refuse(live & ~np.isfinite(result), _NOT_FINITE)
        return result

    def _refuse(self, rows: Any, message: str) -> None:
        if rows.any():
            raise Fault(message, self.span, int(np.argmax(rows)))


class Junction(Term):
    """`&` or `|`, which stops at the first operand that settles it."""

    op: Literal["&", "|"]

    def _function(self) -> Function:
        functions = [operand.function for operand in self.operands]
        settling = self.op == "|"

        def decide(frame: Sequence[Any]) -> bool:
            for function in functions:
                if function(frame) == settling:
                    return settling
            return not settling

        return decide

    def _array(self, columns: Columns, live: Any) -> Any:
        settling = self.op == "|"
        unsettled = np.True_
        for operand in self.operands:
            unsettled = unsettled & (operand._array(columns, live & unsettled) != settling)
        return unsettled != settling


class Choice(Term):
    """The operands are a condition, the value if it holds, and the value if not."""

    def _function(self) -> Function:
        condition, then, otherwise = (operand.function for operand in self.operands)
        return lambda frame: then(frame) if condition(frame) else otherwise(frame)

    def _array(self, columns: Columns, live: Any) -> Any:
        condition, then, otherwise = self.operands
        holds = np.asarray(condition._array(columns, live))
        return np.where(
            holds, then._array(columns, live & holds), otherwise._array(columns, live & ~holds)
        )


def apply(kind: Kind, op: str, *operands: Term, span: Span | None = None) -> Term:
    """An `Apply`, or its value if that is known. A failure waits until the term is evaluated."""
    term = Apply(kind, op, span, operands=operands)
    if not all(isinstance(operand, Value) for operand in operands):
        return term
    try:
        return Value(kind, term.function(()))
    except Fault:
        return term


def junction(op: Literal["&", "|"], *operands: Term) -> Term:
    neutral = TRUE if op == "&" else FALSE
    kept = [one for one in operands if not (isinstance(one, Value) and one.value == neutral.value)]
    if len(kept) > 1 and not isinstance(kept[0], Value):
        return Junction("truth", op, operands=tuple(kept))
    return kept[0] if kept else neutral


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    if isinstance(condition, Value):
        return then if condition.value else otherwise
    return Choice(then.kind, operands=(condition, then, otherwise))


def has_fractions(term: Term) -> bool:
    if isinstance(term, Value):
        return isinstance(term.value, float)
    return (isinstance(term, Apply) and term.op == "/") or any(map(has_fractions, term.operands))


def labels_read(term: Term) -> list[str]:
    if isinstance(term, Holds):
        return [term.label]
    return [label for operand in term.operands for label in labels_read(operand)]


def show(value: object) -> str:
    """A value as the language writes it."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{value:.12g}"
    return f'"{value}"' if isinstance(value, str) else str(value)
