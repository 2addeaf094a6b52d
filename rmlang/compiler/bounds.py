"""The bounds in a formula, as in `F[0:k]` and `.{2,k+1}`, worked out to whole numbers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar

from rmlang.compiler.checking import Checker
from rmlang.diagnostics import Span, error
from rmlang.syntax.expressions import Expression, Scalar
from rmlang.syntax.formulas import Bounded, Formula, Repeat, count

Tree = TypeVar("Tree", bound=Formula)


def with_bounds(formula: Tree, checker: Checker) -> Tree:
    """The formula with a number for each bound, and `0 <= low <= high`."""
    parts: dict[str, Any] = {}
    for name, part in vars(formula).items():
        if isinstance(part, tuple):
            parts[name] = tuple(with_bounds(one, checker) for one in part)
        elif isinstance(part, Formula):
            parts[name] = with_bounds(part, checker)
        elif isinstance(part, Expression):
            parts[name] = _steps(part, checker)
    result = replace(formula, **parts)
    if isinstance(result, Bounded | Repeat) and result.high:
        low, high = count(result.low), count(result.high)
        if low > high:
            span = Span(result.span.source, result.low.span.start, result.high.span.end)
            raise error(f"the lower bound {low} is above the upper bound {high}", span)
    return result


def _steps(bound: Expression, checker: Checker) -> Scalar:
    steps = checker.whole_number(bound, "a count of steps")
    if steps < 0:
        raise error(f"a count of steps must be at least 0, not {steps}", bound.span)
    return Scalar(steps, span=bound.span)
