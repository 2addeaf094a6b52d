"""`G F` and `F G`, which mean "again and again" and "for good" only on infinite traces."""

from collections.abc import Iterator

from rmlang.compiler.formulas.text import formula_text
from rmlang.diagnostics import error
from rmlang.syntax.ast.formulas import Binary, Formula, Junction, Ltl, Unary
from rmlang.syntax.ast.nodes import walk

_DUAL = frozendict({"F": "G", "G": "F", "&": "|", "|": "&"})


def refuse_recurrence(task: Formula) -> None:
    for outer in walk(task):
        if isinstance(outer, Unary) and outer.op in _DUAL:
            junction = "&" if outer.op == "G" else "|"
            for subject in _subjects(outer.operand, _DUAL[outer.op], junction, negated=False):
                _refuse(outer, subject)


def _subjects(formula: Ltl, op: str, junction: str, negated: bool) -> Iterator[Ltl]:
    """What `op` is applied to, once negations are moved in and the outer operator distributed."""
    match formula:
        case Unary("!", operand):
            yield from _subjects(operand, _DUAL[op], _DUAL[junction], not negated)
        case Unary(inner, operand) if inner == op:
            yield Unary("!", operand, span=operand.span) if negated else operand
        case Junction(inner, operands) if inner == junction:
            for operand in operands:
                yield from _subjects(operand, op, junction, negated)
        case Binary("->", left, right) if junction == "|":
            yield from _subjects(left, _DUAL[op], "&", not negated)
            yield from _subjects(right, op, junction, negated)


def _refuse(outer: Unary, subject: Ltl) -> None:
    span = outer.span
    pair = formula_text(Unary(outer.op, Unary(_DUAL[outer.op], subject, span=span), span=span))  # type: ignore[arg-type]
    goal = formula_text(subject)
    grouped = f"({goal})" if isinstance(subject, Junction | Binary) else goal
    raise error(
        f"on finite traces, `{pair}` speaks only of the last step",
        span,
        "a task that loops is a machine without a final state, as in "
        "`machine patrol { start out; out -> back on a; back -> out on b reward 1 }`",
        [
            f"it says that `{goal}` holds when the trace ends: write that as `F(last & {grouped})`",
            "a formula's task pays once, as soon as the trace so far satisfies it, and then ends",
        ],
    )
