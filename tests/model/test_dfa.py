import itertools
import operator
import random
from dataclasses import dataclass, replace

import numpy as np
import pytest

import rmlang
from rmlang.model.alphabet import EMPTY, Alphabet
from rmlang.model.dfa import Dfa
from tests.formula_oracles import LETTERS, table_accepts, traces

ALPHABET = Alphabet(("a", "b"), tuple(LETTERS[:2]))
SHORT = list(traces(6, ALPHABET.letters))


@dataclass
class Listed:
    steps: dict
    start: int = 0

    def step(self, state, letter):
        return self.steps[state, letter]


def random_dfas(count, most=3):
    rng = random.Random(0)
    for _ in range(count):
        size = rng.randint(1, most)
        cells = itertools.product(range(size), ALPHABET.letters)
        rules = Listed({cell: (rng.randrange(size), rng.random() < 0.5) for cell in cells})
        yield Dfa.from_rules(rules, ALPHABET)


def test_the_table_is_the_smallest_that_accepts_the_same_traces():
    futures = list(traces(4, ALPHABET.letters))
    for dfa in random_dfas(60, most=4):
        assert all(table_accepts(dfa, trace) == dfa.accepts(trace) for trace in SHORT)
        start, *others = (tuple(dfa.accepts(p + f) for f in futures) for p in [(), *futures])
        residuals = set(zip(map(dfa.accepts, futures), others, strict=True))
        assert dfa.states == len(residuals) + (start not in others)


def test_the_empty_trace_costs_no_state():
    assert rmlang.regex("a+").states == rmlang.regex("a*").states == 2
    assert rmlang.regex(".+").states == 1
    assert not rmlang.regex(".*").accepts([])


@pytest.mark.parametrize("op", [operator.and_, operator.or_, operator.xor, operator.sub])
def test_boolean_operators(op):
    def language(dfa):
        assert all(table_accepts(dfa, trace) == dfa.accepts(trace) for trace in SHORT)
        return set(filter(dfa.accepts, SHORT))

    for left, right in itertools.pairwise(random_dfas(20)):
        assert language(op(left, ~right)) == op(language(left), set(SHORT) - language(right))


def test_witnesses_are_shortest():
    for left, right in itertools.pairwise(random_dfas(60)):
        for witness, wanted in [
            (left.shortest_accepted(), [t for t in SHORT if left.accepts(t)]),
            (left.shortest_rejected(), [t for t in SHORT if not left.accepts(t)]),
            (left.exceeds(right), [t for t in SHORT if left.accepts(t) > right.accepts(t)]),
            (left.differs_from(right), [t for t in SHORT if left.accepts(t) != right.accepts(t)]),
        ]:
            assert witness == next(iter(wanted), None)


def test_automata_over_different_labels_combine():
    both = rmlang.regex("a .*") & rmlang.regex("b")
    assert both.shortest_accepted() == ({"a", "b"},)
    assert rmlang.regex(".* a").differs_from(rmlang.regex(".* [a & (c | !c)]")) is None


def test_over_ignores_other_labels_and_hides_private_marks():
    alphabet = Alphabet(("a", "c"), (frozenset("c"), frozenset({"a", "c", "#mark"})))
    assert rmlang.regex("!a a").over(alphabet).shortest_accepted() == ({"c"}, {"a", "c"})


def test_a_bare_table_stays_put_on_an_unknown_letter():
    bare = replace(rmlang.regex(".* a").over(ALPHABET), rules=None)
    assert bare.over(Alphabet(("a", "b"), (EMPTY, *LETTERS[1:]))).accepts(["a", "b"])


def test_live_states_are_those_that_can_still_accept():
    dfa = rmlang.regex("a a")
    assert np.flatnonzero(~dfa.live).tolist() == [dfa.next[0, dfa.alphabet.number[EMPTY]]]
