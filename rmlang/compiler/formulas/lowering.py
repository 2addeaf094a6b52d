"""From LTL formulas and regular expressions to advice, tasks and causes.

Where the alphabet is None, the world's letters are unknown. The result is then over every set of
the labels that it mentions, or over single labels where that would be slow. Its rules are right on
every letter either way.
"""

from contextlib import suppress

from rmlang import limits
from rmlang.compiler.formulas.text import formula_text
from rmlang.diagnostics import RmlangError, Span
from rmlang.model.alphabet import Alphabet
from rmlang.model.bdd import Budget
from rmlang.model.dfa import SymbolicDfa
from rmlang.model.languages import Language, one_at_a_time
from rmlang.model.reward import Reward
from rmlang.model.symbolic import automaton_of
from rmlang.syntax.ast.formulas import Binary, Formula, Ltl, Regex, Unary
lazy from rmlang.compiler.formulas.ltl import ltl_in_parts, ltl_whole
lazy from rmlang.compiler.formulas.machines import first_acceptance
lazy from rmlang.compiler.formulas.prefixes import unbroken
lazy from rmlang.compiler.formulas.regex import Pattern
lazy from rmlang.model.advice import Cause
lazy from rmlang.model.dfa import Dfa
lazy from rmlang.model.machine import RewardMachine

_QUICK_STEPS = 10_000
"""Of decision diagrams, some 50 ms. Loading a spec waits no longer for what it may never need."""


def formula_language(formula: Formula, whole: bool = False) -> Language:
    """`whole` says that the automaton over every set of the labels will be needed."""
    if isinstance(formula, Regex):
        language: Language = Pattern(formula)
    else:
        language = ltl_whole(formula) if whole else ltl_in_parts(formula)
    language.text = formula_text(formula)
    return language


def formula_dfa(formula: Formula, alphabet: Alphabet | None) -> Dfa:
    return _dfa(formula_language(formula), alphabet, formula.span)


def formula_machine(
    name: str, formula: Formula, reward: Reward, alphabet: Alphabet | None, span: Span
) -> RewardMachine:
    """Pays and ends once the trace is accepted; ends with 0 once it no longer can be."""
    language = formula_language(formula)
    known = alphabet is not None
    return first_acceptance(name, language, reward, alphabet or _stand_in(language), known, span)


def compile_cause(premise: Ltl, conclusion: Ltl, alphabet: Alphabet | None, span: Span) -> Cause:
    claim = Unary("G", Binary("->", premise, conclusion, span=span), span=span)
    dfa = _dfa(ltl_in_parts(unbroken(claim)), alphabet, span, empty=True)
    return Cause(" ".join(span.text.split()), dfa, span)


def on_every_set(language: Language, span: Span | None) -> Dfa:
    if len(language.labels) <= limits.SUBSET_LABELS:
        return Dfa.from_rules(language, _stand_in(language), span)
    return SymbolicDfa(language, automaton_of(language, span), span)


def _dfa(language: Language, alphabet: Alphabet | None, span: Span, empty: bool = False) -> Dfa:
    if alphabet is None and len(language.labels) > limits.SUBSET_LABELS:
        with suppress(RmlangError):
            automaton = automaton_of(language, span, Budget(_QUICK_STEPS))
            return SymbolicDfa(language, automaton, span, empty=empty)
    return Dfa.from_rules(language, alphabet or _stand_in(language), span, empty=empty)


def _stand_in(language: Language) -> Alphabet:
    labels = language.labels
    if len(labels) <= limits.SUBSET_LABELS:
        return Alphabet.of_all_subsets(labels)
    return one_at_a_time(labels)
