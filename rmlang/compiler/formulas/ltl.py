"""LTL on finite traces, as rules. Spot translates, over every set of a formula's labels."""

from rmlang.compiler.formulas.spot import process
from rmlang.compiler.formulas.spot.reading import read_automaton
from rmlang.compiler.formulas.spot.writing import SpotFormula, has_long_sequence
from rmlang.diagnostics import error
from rmlang.model.languages import Combination, Complement, Language
from rmlang.syntax.ast.formulas import Binary, Junction, Ltl, Unary, is_temporal
lazy from rmlang.model.nfa import Projection

_DISTRIBUTES_OVER = frozendict(G="&", F="|", X="&|", WX="&|")


def ltl_in_parts(formula: Ltl) -> Language:
    """Only the parts under the Boolean operators are translated, and they run side by side.

    Their product over every set of labels can be vast, where few letters occur or one trace is run.
    """
    return _split(formula, {})


def ltl_whole(formula: Ltl) -> Language:
    """For when the product is needed, since Spot builds it faster."""
    return _split(formula, {}) if has_long_sequence(formula) else _translated(formula, {})


def _split(formula: Ltl, answers: dict[str, bytes]) -> Language:
    match formula if is_temporal(formula) else None:
        case Unary("!", operand):
            return Complement(_split(operand, answers))
        case Junction(op, operands):
            return Combination(op, [_split(operand, answers) for operand in operands])
        case Binary("->" | "<->" as op, left, right):
            parts = Complement(_split(left, answers)), _split(right, answers)
            return Combination("|" if op == "->" else "^", parts)
        case Unary(op, Junction(inner, operands) as junction):
            if inner in _DISTRIBUTES_OVER[op] and is_temporal(junction):
                each = [Unary(op, operand, span=operand.span) for operand in operands]
                return Combination(inner, [_split(part, answers) for part in each])
    return _translated(formula, answers)


def _translated(formula: Ltl, answers: dict[str, bytes]) -> Language:
    """`answers` holds Spot's, since many parts differ only in their labels."""
    span = formula.span
    for wary in False, True:
        written = SpotFormula(formula, wary)
        if written.text not in answers:
            answers[written.text] = process.translate(written.text, span)
        guesses = (f'"guess {n}"' for n in range(written.guesses))  # No label has a quote.
        if automaton := read_automaton(answers[written.text], (*written.labels, *guesses), span):
            return Projection(automaton, written.labels, span) if written.guesses else automaton
    raise error("Spot mistranslates this formula", span, "write it another way, or use Spot 2.14")
