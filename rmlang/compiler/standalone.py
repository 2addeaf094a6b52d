"""Formulas outside a spec. Nothing declares their labels, so every set of them is a letter."""

from __future__ import annotations

import re

from rmlang.compiler.bounds import with_bounds
from rmlang.compiler.checking import Checker
from rmlang.compiler.formulas import formula_language
from rmlang.compiler.names import Names
from rmlang.compiler.program import Program
from rmlang.compiler.reporting import Report
from rmlang.diagnostics import Diagnostic, RmlangError, Source, Span
from rmlang.model.dfa import Dfa
from rmlang.model.languages import Language, every_subset
from rmlang.syntax.formulas import Formula, Ltl, Regex, labels_in
from rmlang.syntax.parsing import parse_ltl, parse_regex

# As in Spot, a digit right after the operators makes a plain name: `F1`.
_OPERATORS_AND_LABEL = re.compile(r"([FGX]+)(\D.*)")


def ltl(text: str) -> Dfa:
    """The minimal complete DFA of a formula of LTL on finite traces."""
    return standalone_dfa(read_ltl(text))


def regex(text: str) -> Dfa:
    """The minimal complete DFA of a regular expression over steps."""
    return standalone_dfa(read_regex(text))


def read_ltl(text: str) -> Ltl:
    formula = parse_ltl(Source("<ltl>", text))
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
    return with_bounds(parse_regex(Source("<regex>", text)), _without_constants())


def _without_constants() -> Checker:
    """The checker of an empty spec, which reads no file and has no constant to give a value."""
    program = Program(Source("", ""), lambda path, span: "")
    return Checker(Names(program, Report()), lambda const, checker: 0)


def standalone_dfa(formula: Formula) -> Dfa:
    language = formula_language(formula)
    return Dfa.from_rules(language, every_subset(language.labels, formula.span), formula.span)


def on_every_subset(dfa: Dfa, span: Span | None) -> Dfa:
    """A formula's DFA in full, where an unknown alphabet left it tabulated over single labels."""
    if isinstance(dfa.rules, Language):
        return dfa.over(every_subset(dfa.rules.labels, span))
    return dfa
