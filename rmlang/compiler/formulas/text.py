"""A formula as it was understood: plain spellings, and brackets wherever precedence decided."""

import re

from rmlang.compiler.formulas.words import meaning
from rmlang.syntax.ast.formulas import (
    Binary,
    Bounded,
    Choice,
    Formula,
    Junction,
    Label,
    Repeat,
    Sequence,
    Step,
    Truth,
    Unary,
    count,
)

_LOOKS_LIKE_AN_OPERATOR = re.compile(r"[FGX](\D.*)?|WX|[URWM]")
_REPEATS: frozendict[tuple[int, int | None], str] = frozendict(
    {(0, None): "*", (1, None): "+", (0, 1): "?"}
)


def formula_text(formula: Formula) -> str:
    match formula:
        case Label(name):
            plain = name.isidentifier() and not _LOOKS_LIKE_AN_OPERATOR.fullmatch(name)
            return name if plain and not meaning(formula) else f'"{name}"'
        case Truth(value):
            return str(value).lower()
        case Unary("WX", Truth(False)) if formula.span.text.lower() == "last":
            return "last"
        case Unary(op, operand):
            return _applied(op, operand)
        case Bounded(op, low, high, operand):
            steps = count(low) if "X" in op else f"{count(low)}:{count(high)}"
            return _applied(f"{op}[{steps}]", operand)
        case Junction(op, operands):
            return f" {op} ".join(map(_grouped, operands))
        case Binary(op, left, right):
            return f"{_grouped(left, op.isalpha())} {op} {_grouped(right)}"
        case Step(Truth(True)):
            return "."
        case Step(Label() | Unary("!", Label()) as literal):
            return formula_text(literal)
        case Step(guard):
            return f"[{formula_text(guard)}]"
        case Sequence(parts):
            return " ".join(map(_grouped, parts))
        case Choice(options):
            return " | ".join(map(_grouped, options))
        case Repeat(operand, least, most):
            fewest, highest = count(least), count(most) if most else None
            bounds = str(fewest) if fewest == highest else f"{fewest},{highest or ''}"
            return _grouped(operand) + _REPEATS.get((fewest, highest), f"{{{bounds}}}")


def _applied(op: str, operand: Formula) -> str:
    text = _grouped(operand)
    return op + text if op == "!" or text.startswith("(") else f"{op} {text}"


def _grouped(formula: Formula, before_until: bool = False) -> str:
    """`F a U b` is `(F a) U b`, which few readers would swear to."""
    loose = isinstance(formula, Junction | Binary | Sequence | Choice)
    temporal = isinstance(formula, Unary | Bounded) and formula.op != "!"
    text = formula_text(formula)
    return f"({text})" if loose or (before_until and temporal) else text
