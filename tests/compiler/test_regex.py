import random

import pytest

import rmlang
from rmlang.compiler.formulas.standalone import read_regex
from tests.formula_oracles import matches, random_regex, table_accepts, traces


def test_random_expressions_agree_with_re():
    rng = random.Random(0)
    for _ in range(250):
        text, pattern = random_regex(rng, 3)
        dfa = rmlang.regex(text)
        for trace in traces(4):
            assert table_accepts(dfa, trace) == matches(pattern, trace), (text, trace)
        assert rmlang.regex(dfa.rules.text).differs_from(dfa) is None


def test_an_expression_is_understood_with_its_brackets():
    text = "a | ([a & !b]+ !c .{2,}) | (a b){1,3}"
    assert read_regex(rmlang.regex(text).rules.text) == read_regex(text)


@pytest.mark.parametrize("text", [".* a .{0,200}", ".* a .{200,}"])
def test_a_long_window_costs_no_more_than_its_length(text):
    assert rmlang.regex(text).states == 202


@pytest.mark.parametrize("text", [".* a .{25}", "a{1000000000}", "((a{100}){100}){100}"])
def test_an_explosion_names_the_limit(text):
    with pytest.raises(rmlang.RmlangError, match="limit of 20,000"):
        rmlang.regex(text)
