import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import rmlang
from rmlang import limits
from rmlang.compiler import spot_process
from rmlang.compiler.formulas import compile_cause, formula_dfa
from rmlang.compiler.standalone import read_ltl
from rmlang.model.alphabet import EMPTY, Alphabet
from rmlang.syntax.traces import parse_trace
from tests.formula_oracles import holds, ltl_text, random_ltl, table_accepts, traces

ltl = pytest.mark.ltl


def accepts(formula, trace):
    return rmlang.ltl(formula).accepts(parse_trace(trace))


def cause(premise, conclusion, alphabet=None):
    formula = read_ltl(premise)
    return compile_cause(formula, read_ltl(conclusion), alphabet, formula.span).dfa


@pytest.fixture
def fresh_spot():
    spot_process.stop()
    yield
    spot_process.stop()


@ltl
@pytest.mark.parametrize("few_labels", [8, 0])
def test_random_formulas_agree_with_their_definition(few_labels, monkeypatch):
    monkeypatch.setattr("rmlang.compiler.ltl._FEW_LABELS", few_labels)
    rng = random.Random(0)
    for _ in range(150):
        formula = random_ltl(rng, 3)
        dfa = rmlang.ltl(ltl_text(formula))
        for trace in traces(4):
            expected = holds(formula, trace)
            assert table_accepts(dfa, trace) == expected, (ltl_text(formula), trace)
            assert dfa.accepts(trace) == expected, (ltl_text(formula), trace)


@ltl
def test_the_formula_as_understood_reads_back_as_itself():
    rng = random.Random(1)
    for _ in range(100):
        text = ltl_text(random_ltl(rng, 3))
        assert read_ltl(rmlang.ltl(text).rules.text) == read_ltl(text)
    assert rmlang.ltl("F a U b ∧ c → d").rules.text == "(((F a) U b) & c) -> d"


@ltl
def test_next_is_strong_unless_written_weak():
    assert not accepts("X a", "a")
    assert accepts("WX a", "")
    assert all(rmlang.ltl("WX WX a").accepts(trace) for trace in traces(2))
    assert not accepts("WX WX a", ";;")
    assert not any(accepts("F[0:3] a", ";" * count) for count in range(6))
    assert accepts("F[0:3] a", ";;; a")
    assert not accepts("F[0:3] a", ";;;; a")


@ltl
def test_stacked_operators_parse():
    assert rmlang.ltl("G X G a").shortest_accepted() is None
    assert rmlang.ltl("X G a").shortest_accepted() == (EMPTY, {"a"})


@ltl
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


@ltl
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


@ltl
def test_many_labels_without_an_alphabet_are_still_right_on_any_letter():
    names = [f"a{n}" for n in range(20)]
    dfa = formula_dfa(read_ltl(f"F({' & '.join(names)})"), None)
    dfa = pickle.loads(pickle.dumps(dfa))
    assert dfa.accepts([[], names])
    assert not dfa.accepts([names[1:], names[:-1]])
    assert dfa.over(dfa.alphabet.extended([frozenset(names)])).shortest_accepted() == ({*names},)
    with pytest.raises(rmlang.RmlangError, match="limit of 65,536"):
        rmlang.ltl(" & ".join(names))


@ltl
def test_an_explosion_is_refused_and_the_next_formula_works(fresh_spot, monkeypatch):
    monkeypatch.setattr(limits, "TRANSLATION_SECONDS", 0.3)
    with pytest.raises(rmlang.RmlangError, match=r"limit of 0\.3 seconds"):
        rmlang.ltl("F(a & X[25] b)")
    with pytest.raises(rmlang.RmlangError, match="limit of 20,000"):
        rmlang.ltl("X[1000000000] a")
    assert rmlang.ltl("F a").states == 2


@ltl
def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(4) as pool:
        sizes = pool.map(lambda count: rmlang.ltl(f"X[{count}] a").states, range(20))
    assert list(sizes) == list(range(3, 23))


@pytest.mark.parametrize("how", ["absent", "namesake"])
def test_without_spot_only_ltl_fails(how, fresh_spot, monkeypatch, tmp_path):
    monkeypatch.delitem(sys.modules, "spot", raising=False)
    if how == "absent":
        monkeypatch.setitem(sys.modules, "spot", None)
    else:
        (tmp_path / "spot.py").touch()
        monkeypatch.syspath_prepend(tmp_path)
    assert rmlang.regex(".* a").states == 2
    with pytest.raises(rmlang.RmlangError, match="conda install -c conda-forge spot"):
        rmlang.ltl("F a")


@ltl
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


@ltl
def test_a_cause_waits_for_its_conclusion_even_where_no_letter_can_meet_it():
    dfa = cause("a", "X b", Alphabet(("a", "b"), (EMPTY, frozenset("a"))))
    assert dfa.shortest_rejected() == ({"a"}, EMPTY)


@ltl
def test_no_trace_that_meets_a_cause_has_a_prefix_that_breaks_it():
    rng = random.Random(2)
    for _ in range(60):
        premise, conclusion = random_ltl(rng, 1), random_ltl(rng, 2)
        dfa = cause(ltl_text(premise), ltl_text(conclusion))
        for trace in traces(4):
            verdicts = list(dfa.run(trace))
            assert verdicts == sorted(verdicts, reverse=True)
            assert verdicts[-1] or not holds(("G", ("->", premise, conclusion)), trace)
