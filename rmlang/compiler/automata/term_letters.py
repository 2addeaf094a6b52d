"""The terms of a machine's transitions, on all letters at once."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import compress, product

from rmlang.compiler.semantics.terms import Apply, Fault, Holds, Junction, Term
from rmlang.model.alphabet import Letter
from rmlang.model.bdd import FALSE, TRUE, Diagrams


def letters_where(guard: Term, counters: tuple[int, ...], diagrams: Diagrams) -> int:
    """It may go either way on a letter on which the guard cannot be evaluated."""
    parts = (letters_where(operand, counters, diagrams) for operand in guard.operands)
    if isinstance(guard, Junction):
        return reduce(diagrams.both if guard.op == "&" else diagrams.either, parts)
    if isinstance(guard, Apply) and guard.op == "!":
        return diagrams.negated(next(parts))
    letters = FALSE
    for letter, alike in letter_kinds([guard], diagrams):
        with suppress(Fault):
            if guard.function((*counters, letter)):
                letters = diagrams.either(letters, alike)
    return letters


def letter_kinds(terms: Iterable[Term], diagrams: Diagrams) -> Iterator[tuple[Letter, int]]:
    """Each set of the labels that the terms read, and the letters that have just those of them."""
    labels = list(dict.fromkeys(label for term in terms for label in _labels(term)))
    tests = [(diagrams.negated(test), test) for test in map(diagrams.test, labels)]
    for choice in product((0, 1), repeat=len(labels)):
        chosen = (pair[side] for pair, side in zip(tests, choice, strict=True))
        yield frozenset(compress(labels, choice)), reduce(diagrams.both, chosen, TRUE)


def _labels(term: Term) -> Iterator[str]:
    if isinstance(term, Holds):
        yield term.label
    for operand in term.operands:
        yield from _labels(operand)
