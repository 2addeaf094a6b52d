"""From LTL formulas and regular expressions to advice, tasks and causes.

Where the alphabet is None, the world's letters are unknown. The result is then tabulated over the
sets of the labels it mentions, or over single labels if it mentions many. Its rules are right on
every letter either way.
"""

from __future__ import annotations

from rmlang import limits
from rmlang.compiler.formula_machines import first_acceptance
from rmlang.compiler.formula_text import formula_text
from rmlang.compiler.ltl import ltl_language, unbroken
from rmlang.compiler.regex import Pattern
from rmlang.diagnostics import Span
from rmlang.model.advice import Cause
from rmlang.model.alphabet import Alphabet
from rmlang.model.dfa import Dfa
from rmlang.model.languages import Language, one_at_a_time
from rmlang.model.machine import RewardMachine
from rmlang.model.reward import Reward
from rmlang.syntax.formulas import Binary, Formula, Ltl, Regex, Unary


def formula_language(formula: Formula) -> Language:
    language = Pattern(formula) if isinstance(formula, Regex) else ltl_language(formula)
    language.text = formula_text(formula)
    return language


def formula_dfa(formula: Formula, alphabet: Alphabet | None) -> Dfa:
    language = formula_language(formula)
    return Dfa.from_rules(language, alphabet or _stand_in(language), formula.span)


def formula_machine(
    name: str, formula: Formula, reward: Reward, alphabet: Alphabet | None, span: Span
) -> RewardMachine:
    """Pays and ends once the trace is accepted; ends with 0 once it no longer can be."""
    language = formula_language(formula)
    known = alphabet is not None
    return first_acceptance(name, language, reward, alphabet or _stand_in(language), known, span)


def compile_cause(premise: Ltl, conclusion: Ltl, alphabet: Alphabet | None, span: Span) -> Cause:
    claim = Unary("G", Binary("->", premise, conclusion, span=span), span=span)
    language = ltl_language(unbroken(claim))
    dfa = Dfa.from_rules(language, alphabet or _stand_in(language), span, empty=True)
    return Cause(" ".join(span.text.split()), dfa, span)


def _stand_in(language: Language) -> Alphabet:
    labels = language.labels
    if len(labels) <= limits.SUBSET_LABELS:
        return Alphabet.of_all_subsets(labels)
    return one_at_a_time(labels)
