"""The bounds in a formula, as in `F[0:k]` and `.{2,k+1}`, worked out to whole numbers."""

from dataclasses import replace

from rmlang.diagnostics import Span, error
from rmlang.syntax.ast.expressions import Expression, Scalar
from rmlang.syntax.ast.formulas import Bounded, Formula, Repeat, count, with_children
lazy from rmlang.compiler.semantics.type_checking import Checker


def with_bounds[Tree: Formula](formula: Tree, checker: Checker) -> Tree:
    """The formula with a number for each bound, and `0 <= low <= high`."""
    formula = with_children(formula, lambda child: with_bounds(child, checker))
    if not isinstance(formula, Bounded | Repeat):
        return formula
    low, high = _steps(formula.low, checker), formula.high and _steps(formula.high, checker)
    if high and count(low) > count(high):
        span = Span(formula.span.source, low.span.start, high.span.end)
        raise error(f"the lower bound {count(low)} is above the upper bound {count(high)}", span)
    return replace(formula, low=low, high=high)  # type: ignore[arg-type]


def _steps(bound: Expression, checker: Checker) -> Scalar:
    steps = checker.whole_number(bound, "a count of steps")
    if steps < 0:
        raise error(f"a count of steps must be at least 0, not {steps}", bound.span)
    return Scalar(steps, span=bound.span)
