"""What a formula says of a trace that has not ended yet."""

from dataclasses import replace
from typing import Literal

from rmlang.syntax.ast.formulas import Binary, Bounded, Junction, Ltl, Truth, Unary, is_temporal

_WEAK: frozendict[str, Literal["W", "R"]] = frozendict(U="W", W="W", M="R", R="R")
_STRONG: frozendict[str, Literal["U", "M"]] = frozendict(U="U", W="U", M="M", R="M")


def unbroken(formula: Ltl, hopeful: bool = True) -> Ltl:
    """What a prefix satisfies until it breaks `formula`: whatever is not yet due counts as met.

    This is the weak view of a truncated trace. Under a negation it turns into the strong view,
    in which only what has already happened counts.
    """
    span = formula.span
    following: Literal["X", "WX"] = "WX" if hopeful else "X"
    match formula:
        case Unary("!", operand):
            return replace(formula, operand=unbroken(operand, not hopeful))
        case Unary("F" | "G" as op) if (op == "F") == hopeful:
            return Truth(hopeful, span=span)
        case Unary("F" | "G", operand):
            return replace(formula, operand=unbroken(operand, hopeful))
        case Unary(operand=operand):
            return Unary(following, unbroken(operand, hopeful), span=span)
        case Bounded(op, low, high, operand):
            operand = unbroken(operand, hopeful)
            if op in ("X", "WX"):
                return Bounded(following, low, high, operand, span=span)
            window = replace(formula, operand=operand)
            if (op == "F") != hopeful:
                return window
            # A window that the trace stops inside has neither refuted `F` nor confirmed `G`.
            edge = Bounded(following, high, high, Truth(not hopeful, span=span), span=span)
            return Junction("|" if hopeful else "&", (window, edge), span=span)
        case Junction(operands=operands):
            return replace(formula, operands=tuple(unbroken(one, hopeful) for one in operands))
        case Binary("->", left, right):
            return Binary("->", unbroken(left, not hopeful), unbroken(right, hopeful), span=span)
        case Binary("<->", left, right) if is_temporal(formula):
            ways = Binary("->", left, right, span=span), Binary("->", right, left, span=span)
            return unbroken(Junction("&", ways, span=span), hopeful)
        case Binary(op, left, right) if op != "<->":
            until = (_WEAK if hopeful else _STRONG)[op]
            return Binary(until, unbroken(left, hopeful), unbroken(right, hopeful), span=span)
    return formula
