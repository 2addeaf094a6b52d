"""Formulas outside a spec. Nothing declares their labels, so every set of them is a letter."""

import re

from rmlang.compiler.formulas.bounds import with_bounds
from rmlang.compiler.formulas.lowering import formula_language, on_every_set
from rmlang.compiler.formulas.words import with_constants
from rmlang.diagnostics import Diagnostic, RmlangError, Source, Span, error
from rmlang.model.dfa import Dfa
from rmlang.model.languages import Language
from rmlang.syntax.ast.formulas import Formula, Ltl, Regex, labels_in
from rmlang.syntax.parsing import parse_ltl, parse_regex
lazy from rmlang.compiler.semantics.errors import Report
lazy from rmlang.compiler.semantics.imports import Program
lazy from rmlang.compiler.semantics.names import Names
lazy from rmlang.compiler.semantics.type_checking import Checker

# As in Spot, a digit right after the operators makes a plain name: `F1`.
_OPERATORS_AND_LABEL = re.compile(r"([FGX]+)(\D.*)")


def ltl(text: str, *, weak_next: bool = False) -> Dfa:
    """The minimal complete DFA of a formula of LTL on finite traces.

    With `weak_next`, a plain `X` holds at the last step, as it does in Spot.
    """
    return standalone_dfa(read_ltl(text, weak_next))


def regex(text: str) -> Dfa:
    """The minimal complete DFA of a regular expression over steps."""
    return standalone_dfa(read_regex(text))


def read_ltl(text: str, weak_next: bool = False, name: str = "<ltl>") -> Ltl:
    formula = with_constants(parse_ltl(_source(name, text), weak_next), lambda name: False)
    ambiguous: dict[str, Diagnostic] = {}
    for label in labels_in(formula):
        if not label.quoted and (found := _OPERATORS_AND_LABEL.fullmatch(label.name)):
            message = (
                f"`{label.name}` is ambiguous: it may be one label, or an operator and a label"
            )
            hint = (
                f'write `{found[1]} {found[2]}` for the operator, or `"{label.name}"` for the label'
            )
            ambiguous.setdefault(label.name, Diagnostic(message, label.span, hint))
    if ambiguous:
        raise RmlangError(*ambiguous.values())
    return with_bounds(formula, _without_constants())


def read_regex(text: str) -> Regex:
    regex = with_constants(parse_regex(_source("<regex>", text)), lambda name: False)
    return with_bounds(regex, _without_constants())


def _source(name: str, text: object) -> Source:
    if not isinstance(text, str):
        raise error(f"expected a formula's text, not {type(text).__name__}")
    return Source(name, text)


def _without_constants() -> Checker:
    """The checker of an empty spec, which reads no file and has no constant to give a value."""
    program = Program(Source("", ""), lambda path, span: "")
    return Checker(Names(program, Report()), lambda const, checker: 0)


def standalone_dfa(formula: Formula) -> Dfa:
    return on_every_set(formula_language(formula, whole=True), formula.span)


def in_full(dfa: Dfa, span: Span | None) -> Dfa:
    """A formula's DFA, where an unknown alphabet may have left it tabulated over single labels."""
    if isinstance(dfa.rules, Language) and not dfa.has_every_set:
        return on_every_set(dfa.rules, span)
    return dfa
