import random
import re

import pytest

import rmlang
from rmlang.compiler.formulas.lowering import compile_cause, formula_dfa
from rmlang.compiler.formulas.spot import process
from rmlang.compiler.formulas.spot.reading import read_automaton
from rmlang.compiler.formulas.standalone import read_ltl
from rmlang.model.alphabet import EMPTY, Alphabet
from rmlang.model.dfa import Dfa
from rmlang.syntax.traces import parse_trace
from tests.formula_oracles import holds, ltl_text, random_ltl, table_accepts, traces


def accepts(formula, trace):
    return rmlang.ltl(formula).accepts(parse_trace(trace))


def cause(premise, conclusion, alphabet=None):
    formula = read_ltl(premise)
    return compile_cause(formula, read_ltl(conclusion), alphabet, formula.span).dfa


@pytest.mark.parametrize("long_sequence", [8, 0])
def test_random_formulas_agree_with_their_definition(long_sequence, monkeypatch):
    monkeypatch.setattr("rmlang.compiler.formulas.spot.writing._LONG_SEQUENCE", long_sequence)
    rng = random.Random(0)
    for _ in range(150):
        formula = random_ltl(rng, 3)
        dfa = rmlang.ltl(ltl_text(formula))
        assert dfa.differs_from(formula_dfa(read_ltl(ltl_text(formula)), None)) is None
        for trace in traces(4):
            expected = holds(formula, trace)
            assert table_accepts(dfa, trace) == expected, (ltl_text(formula), trace)
            assert dfa.accepts(trace) == expected, (ltl_text(formula), trace)


A, B, C = ("a",), ("b",), ("c",)
B_AT_LAST, NOT_W = ("|", ("M", B, A), B), ("!", ("W", B, C))


@pytest.mark.parametrize(
    "formula",
    [
        ("R", ("W", B_AT_LAST, ("WX", ("X", B_AT_LAST))), ("M", B, A)),
        ("M", A, ("->", ("W", B, C), ("X", NOT_W))),
    ],
)
def test_formulas_that_spot_mistranslates(formula):
    dfa = rmlang.ltl(ltl_text(formula))
    for trace in traces(4, Alphabet.of_all_subsets("abc").letters):
        assert dfa.accepts(trace) == holds(formula, trace), trace


def test_the_formula_as_understood_reads_back_as_itself():
    rng = random.Random(1)
    for _ in range(100):
        text = ltl_text(random_ltl(rng, 3))
        assert read_ltl(rmlang.ltl(text).rules.text) == read_ltl(text)
    assert rmlang.ltl("F a U b ∧ c → d").rules.text == "(((F a) U b) & c) -> d"


def test_next_is_strong_unless_written_weak():
    assert not accepts("X a", "a")
    assert accepts("WX a", "")
    assert all(rmlang.ltl("WX WX a").accepts(trace) for trace in traces(2))
    assert not accepts("WX WX a", ";;")
    assert not any(accepts("F[0:3] a", ";" * count) for count in range(6))
    assert accepts("F[0:3] a", ";;; a")
    assert not accepts("F[0:3] a", ";;;; a")


def test_stacked_operators_parse():
    assert rmlang.ltl("G X G a").shortest_accepted() is None
    assert rmlang.ltl("X G a").shortest_accepted() == (EMPTY, {"a"})


@pytest.mark.parametrize("label", ["Gold", "Fire", "alive", "A", '"G"', '"M"', "café", "p1"])
def test_any_name_is_a_plain_label(label):
    spec = rmlang.loads(f"labels {{ {label}, p0 }}\nadvice x = ltl {{ !p0 U {label} }}")
    dfa, name = spec.advice["x"].dfa, label.strip('"')
    assert dfa.accepts([[], [name], []])
    assert not dfa.accepts([[], ["old", "ire"]])
    assert not dfa.accepts([["p0"], [name]])


@pytest.mark.parametrize(("name", "split"), [("Fa", "F a"), ("GFa", "GF a"), ("Gold", "G old")])
def test_an_undeclared_name_that_starts_with_an_operator_is_ambiguous(name, split):
    with pytest.raises(rmlang.RmlangError, match=f'`{split}`.*`"{name}"`'):
        rmlang.ltl(f"b U {name}")


def test_many_labels_are_never_enumerated(monkeypatch):
    monkeypatch.delattr(Alphabet, "of_all_subsets")
    labels = "\n".join(f"a{n} = n == {n}" for n in range(1, 41))
    goals = " & ".join(f"F a{n}" for n in range(1, 13))
    errand = "".join(f"!a40 U (a{n} & X(" for n in range(1, 20)) + "F a20" + "))" * 19
    spec = rmlang.loads(f"""
        environment mdp {{ var n: 0..40 = 0; action go {{ n = (n + 1) % 41 }} }}
        labels {{ {labels} }}
        advice all_twelve = ltl {{ {goals} }}
        advice none = ltl {{ G !({" | ".join(f"a{n}" for n in range(1, 41))}) }}
        machine task = ltl {{ {goals} }}
        machine errand = ltl {{ {errand} }}
    """)
    assert spec.advice["all_twelve"].dfa.next.shape == (4096, 41)
    assert spec.advice["none"].dfa.states == 2
    assert len(spec.machines["errand"].states) == 22
    assert spec.machines["task"].next.shape == (4096, 41)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((f"a U {word}", "a U true") for word in ("True", "TRUE", "tt", "1")),
        *((f"a | X {word}", "a | X false") for word in ("False", "FALSE", "ff", "0")),
        *((f"F(a & {word})", "F(a & !X true)") for word in ("last", "LAST")),
        ("X[2!] a & F[1:2!] b", "X X a & X(b | X b)"),
        ("G[0:1!] a", "a & X a"),
    ],
)
def test_other_tools_spellings(written, meant):
    assert rmlang.ltl(written).differs_from(rmlang.ltl(meant)) is None
    spec = rmlang.loads(f"labels {{ a, b }}; advice v = ltl {{ {written} }}")
    assert spec.advice["v"].dfa.differs_from(rmlang.ltl(meant)) is None


@pytest.mark.parametrize("name", ["last", "tt", "True"])
def test_a_declared_or_quoted_label_keeps_its_name(name):
    spec = rmlang.loads(f"labels {{ {name} }}; advice v = ltl {{ F {name} }}")
    for dfa in spec.advice["v"].dfa, rmlang.ltl(f'F "{name}"'):
        assert dfa.accepts([name, None])
        assert not dfa.accepts([None])
        assert dfa.rules.text == f'F "{name}"'


def test_a_regex_has_the_constants_but_no_last():
    assert rmlang.regex("True last").differs_from(rmlang.regex('. "last"')) is None


@pytest.mark.parametrize("op", ["X", "X[2]", "F[1:2]", "G[1:2]", "X[!]", "X[2!]", "G[1:2!]", "GX"])
def test_weak_next_reads_as_spot_does(op):
    text = f"{op} p0 | G({op}(p1 & X p0))"
    spots = read_automaton(process.translate(text, None), ("p0", "p1"), None)
    ours = rmlang.ltl(text, weak_next=True)
    assert ours.differs_from(Dfa.from_rules(spots, ours.alphabet)) is None


def test_both_kinds_of_next_are_ambiguous_only_outside_a_spec():
    with pytest.raises(rmlang.RmlangError, match=r"ambiguous(.|\n)*--weak-next"):
        rmlang.ltl("X[!] a | X b")
    spec = rmlang.loads("labels { a, b }; advice v = ltl { X[!] a | X b }")
    assert not spec.advice["v"].dfa.accepts([None])
    assert not rmlang.ltl("X[!] a | WX b & a").accepts([None])


@pytest.mark.parametrize(
    ("formula", "complaint"),
    [
        ("G(b -> O a)", r"`O` \(once\) is a past operator"),
        ("G(b -> Y(a))", r"`Y` \(yesterday\) is a past operator"),
        ("H !a", r"`H` \(historically\) is a past operator"),
        ("a S b", r"`S` \(since\) is a past operator"),
        ("a <=> b", "write `<->`"),
        ("a /\\ b", "write `&`"),
        ("a V b", "write `R`"),
        ("task.ltl", "name of a file"),
        ("G(a -> N b)", r"`N`, the weak next(.|\n)*write `WX`"),
    ],
)
def test_operators_of_other_tools_are_named(formula, complaint):
    with pytest.raises(rmlang.RmlangError, match=complaint):
        rmlang.ltl(formula)
    assert rmlang.ltl("O U (S & N)").labels == ("O", "S", "N")


@pytest.mark.parametrize(
    "pair", ["GF a", "F G (a | b)", "G !G a", "G(F a & b)", "F(b | G a)", "F(F a -> b)"]
)
def test_a_task_may_not_speak_of_the_last_step_by_accident(pair):
    with pytest.raises(rmlang.RmlangError, match="speaks only of the last step") as caught:
        rmlang.loads(f"labels {{ a, b }}; machine m = ltl {{ b U ({pair}) }}")
    (diagnostic,) = caught.value.diagnostics
    (said,) = re.findall("`(.*)`", diagnostic.message)
    plainly = re.findall("`(.*?)`", diagnostic.notes[0])[-1]
    assert rmlang.ltl(said).differs_from(rmlang.ltl(plainly)) is None
    (looping,) = re.findall("`(.*)`", diagnostic.help)
    assert not rmlang.loads(f"labels {{ a, b }}; {looping}").machines["patrol"].final.any()
    rmlang.loads(f"labels {{ a, b }}; advice v = ltl {{ {pair} }}")


@pytest.mark.parametrize("task", ["G(a -> F b) & a", "F(a & G b)", "F G[0:2] a", "F(last & a)"])
def test_other_nestings_of_f_and_g_are_tasks(task):
    assert rmlang.loads(f"labels {{ a, b }}; machine m = ltl {{ {task} }}").machines


@pytest.mark.parametrize(
    ("premise", "conclusion", "unbroken", "broken"),
    [
        ("a", "XXX b", "a;;", "a;;;"),
        ("a", "X a", "; a; a", "a; a;"),
        ("a", "G !b", "b; a;", "a;; b"),
        ("a", "F[1:2] b", "a;", "a;;"),
        ("a", "a U b", "a; a", "a; a;"),
        ("a", "!X b", "a", "a; b"),
        ("WX a", "b", "", "; a"),
        ("F a", "b", ";;", "b;; a, b"),
        ("G[0:1] a", "b", "a", "a; a"),
        ("a", "X b <-> X X b", "a; b", "a; b;"),
    ],
)
def test_a_cause_is_broken_only_once_its_conclusion_is_due(premise, conclusion, unbroken, broken):
    dfa = cause(premise, conclusion)
    assert dfa.accepting[0]
    assert dfa.accepts(parse_trace(unbroken))
    assert not dfa.accepts(parse_trace(broken))


def test_a_cause_waits_for_its_conclusion_even_where_no_letter_can_meet_it():
    dfa = cause("a", "X b", Alphabet(("a", "b"), (EMPTY, frozenset("a"))))
    assert dfa.shortest_rejected() == ({"a"}, EMPTY)


def test_no_trace_that_meets_a_cause_has_a_prefix_that_breaks_it():
    rng = random.Random(2)
    for _ in range(60):
        premise, conclusion = random_ltl(rng, 1), random_ltl(rng, 2)
        dfa = cause(ltl_text(premise), ltl_text(conclusion))
        for trace in traces(4):
            verdicts = list(dfa.run(trace))
            assert verdicts == sorted(verdicts, reverse=True)
            assert verdicts[-1] or not holds(("G", ("->", premise, conclusion)), trace)
