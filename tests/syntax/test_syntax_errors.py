"""Each syntax error, beside the text that causes it."""

import re

import pytest

from rmlang.diagnostics import RmlangError, Source
from rmlang.syntax.parsing import parse_ltl, parse_regex, parse_spec


def machine(*lines):
    return "\n".join(["machine m {", "  start a", *(f"  {line}" for line in lines), "}"])


SPECS = {
    "and": machine("a -> b on key and door"),
    "or": "def near = x == 1 or x == 2",
    "not": machine("a -> b on not door"),
    "single_equals": "labels { home = x = 3 }",
    "single_equals_in_guard": "environment mdp {\n  action go when n = 0 { n = 1 }\n}",
    "colon_for_equals": "learn qrm { steps: 100 }",
    "double_equals_in_update": "environment mdp {\n  action go { n == 1 }\n}",
    "start_with_equals": "machine m {\n  start = a\n}",
    "missing_on": machine("a -> b coffee"),
    "when_for_on": machine("a -> b when coffee"),
    "missing_guard": machine("a -> b", "b -> a on coffee"),
    "missing_arrow": machine("a b on coffee"),
    "reward_on_next_line": machine("a -> b on coffee", "  reward 1"),
    "operator_on_next_line": machine("a -> b on coffee", "  & mail"),
    "unicode_arrow": machine("a → b on coffee"),
    "fat_arrow": machine("a => b on coffee"),
    "long_arrow": machine("a --> b on coffee"),
    "unicode_minus": machine("a -> b on coffee reward −1"),
    "unclosed_brace": "machine m {\n  start a\n  a -> b on x\n\nlearn qrm {}",
    "unclosed_brace_at_end": "learn qrm {\n  steps = 10\n",
    "unclosed_brace_flush_left": "labels {\na\n}\nmachine m {\nstart a\nlearn qrm {}",
    "unclosed_inner_brace": "environment mdp {\n  action a { n = 1\n  discount = 0.9\n}",
    "unclosed_formula": "advice a = ltl { F x\nadvice b = ltl { F y }",
    "unclosed_parenthesis": machine("a -> b on (x | y reward 1", "b -> a on x"),
    "extra_brace": "learn qrm {}\n}",
    "extra_parenthesis": "const a = (1 + 2))",
    "missing_opening_brace": "machine m\n  start a\n  a -> b on x\n}\nlearn qrm {}",
    "learn_without_braces": "learn qrm\nlearn jirp {}",
    "curly_quotes": "labels { coffee = at “c” }",
    "single_quotes": "import 'world.rm'",
    "unquoted_tile": "labels { coffee = at c }",
    "unclosed_string": 'labels { coffee = at "c }\nlearn qrm {}',
    "unclosed_map": 'environment grid {\n  map = """\n    @.#\n}',
    "map_in_curly_quotes": "environment grid {\n  map = “””\n    @.#\n    ..g\n  “””\n}",
    "map_without_quotes": "environment grid {\n  map =\n    @.#\n    ..g\n}",
    "slash_comment": "// The office, it's small.\nconst a = 1",
    "trailing_slash_comment": "const a = 1 // how many there are",
    "block_comment": "/* the office */",
    "decimal_comma": "const slip = 0,5",
    "decimal_comma_in_probability": "environment mdp {\n  action a { 0,5: n = 1 }\n}",
    "thousands": "const many = 1,000,000",
    "trailing_dot": "const one = 1.",
    "number_with_unit": "learn qrm { steps = 100k }",
    "huge_number": "const big = 1e999",
    "power": "const big = 10^6\nconst bigger = 10**7",
    "compound_assignment": machine("a -> b on x do n += 1"),
    "swapped_comparison": "def low = n =< 3\ndef high = n => 3",
    "chained_comparison": "def inside = 0 < x < 5",
    "commas_between_settings": "learn qrm { steps = 10, seeds = 3 }",
    "mistyped_declaration": "machin m {\n  start a\n}",
    "bare_assignment": "slippery = 0.1",
    "mistyped_keyword": "machine m {\n  strat a\n}",
    "mistyped_reward": machine("a -> b on x rewrd 1"),
    "variable_without_range": "environment mdp {\n  var n = 0\n}",
    "variable_of_int": "environment mdp {\n  var n: int = 0\n}",
    "variable_without_start": "environment mdp {\n  var n: 0..3\n  action a {}\n}",
    "missing_value": "const a =\nconst b = 2",
    "missing_else": "const a = if b then 1\nconst c = 2",
    "bare_if": "const a = 1 + if b then 1 else 2",
    "stray_character": "const price = $5\nconst café ＝ 1",
    "missing_notation": "advice a = { F x }",
    "cause_without_arrow": "causes {\n  a -> G b\n}",
    "comma_in_bounds": "advice a = ltl { F[0,3] a }",
    "start_as_coordinates": "environment grid { start = (0,0) }",
    "tuple": "environment gymnasium { option x = (1, -1, 0) }",
    "double_arrow_in_cause": "causes { a ⇒ G !b }",
    "prime": "environment mdp { action a { n' = 2 } }",
    "if_around_update": "environment mdp {\n  action a { if n<4 then n=n+1 }\n"
    "  action b { if n < 4 { n = 1 } }\n  action c { 1: if n < 4 then n = 1 }\n}",
    "else_for_otherwise": machine("a -> a else reward -1", "b -> a else"),
    "hyphen": machine("a -> has-key on x", "has-key -> a on x") + "\nconst max-steps = 3",
    "other_keywords": machine("initial a", "states a, b", "terminal b"),
    "no_kind": "environment {\n}",
    "observation_tuple": "labels { l = observation == (20,1) }",
    "ternary": "const a = true ? 1 : 2",
    "comparison_in_formula": "machine m = ltl { F(n == 3) }",
    "q_learning": "learn q-learning {}",
    "minus_for_arrow": machine("a - b on x"),
    "star_for_any": machine("* -> f on c"),
    "three_dots": "environment mdp {\n  var n: 0...3 = 0\n  var m: 1 ... k = 1\n}",
    "reward_with_equals": machine("a -> b on c reward = 1", "reward = 1"),
    "comma_in_guard": machine("a -> b on a, c", "a -> b on a, reward 1"),
    "per_cent": "environment grid {\n  slip = 10%\n  horizon = 5\n  action a { 50%: nothing }\n}",
    "too_deep": "const a = " + "-" * 101 + "1",
    "several": "const a = 1 +* 2\n"
    + machine("a -> b on x and y", "b -> on", "b -> a on x")
    + "\ndef",
}
LTL = {
    "operator_as_label": "F G",
    "operator_as_left_label": "G & a",
    "until_as_label": "F M",
    "until_without_left": "U a",
    "until_without_right": "a U",
    "missing_operator": "a b",
    "empty": "",
    "range_for_next": "X[1:2] a",
    "count_for_eventually": "F[3] a",
    "diamond": "<> a",
    "box": "[] a",
    "box_after_operator": "F [] a",
    "bounded_until": "a U[0:3] b",
    "bound_as_comparison": "F<=3 a",
    "strict_bound": "G<3 a",
    "eventually": "eventually a",
    "always": "a & Always(b)",
    "until": "a until b",
    "caret": "a ^ b",
    "words": "F a and F b",
    "empty_name": 'F ""',
    "long_stack": "X" * 101 + " a",
}
REGEX = {
    "leading_star": "* a",
    "bare_conjunction": "a & b",
    "negated_class": "[^a]* b",
    "anchors": "^a.*b$",
    "end_anchor": "a.*b$",
    "range_in_repeat": "a{2..3}",
    "unclosed_guard": "[a & b",
}


def shown(parse, text):
    with pytest.raises(RmlangError) as caught:
        parse(Source("test.rm", text))
    for diagnostic in caught.value.diagnostics:
        assert not re.search(r"\$END|\b_[A-Z]+|[A-Z]{4,}\b", diagnostic.message), "a token's name"
    return f"{text}\n\n{caught.value}"


@pytest.mark.parametrize("name", SPECS)
def test_spec(name, snapshot):
    assert shown(parse_spec, SPECS[name]) == snapshot


@pytest.mark.parametrize("name", LTL)
def test_ltl(name, snapshot):
    assert shown(parse_ltl, LTL[name]) == snapshot


@pytest.mark.parametrize("name", REGEX)
def test_regex(name, snapshot):
    assert shown(parse_regex, REGEX[name]) == snapshot
