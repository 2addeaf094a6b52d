"""Automata over more labels than a table can list the sets of."""

import json
import pickle
import random
from functools import reduce

import pytest

import rmlang
from rmlang import limits
from rmlang.compiler.formulas.lowering import formula_dfa
from rmlang.compiler.formulas.standalone import read_ltl
from rmlang.model.dfa import SymbolicDfa
from rmlang.views.automata.diagrams import dfa_dot, dfa_svg
from rmlang.views.automata.formats import dfa_json
from rmlang.views.automata.source import dfa_source
from tests.formula_oracles import holds, ltl_text, random_ltl, random_regex

NAMES = [f"p{n}" for n in range(20)]
PAIRS = " | ".join(f"(p{n} & q{n})" for n in range(20))


def chain(names):
    return reduce(lambda rest, name: ("U", (name,), rest), names[-2::-1], (names[-1],))


def sequence(goals, avoid):
    rest = ("true",)
    for goal, bad in zip(goals[::-1], avoid[::-1], strict=True):
        rest = ("U", ("!", (bad,)), ("&", (goal,), ("X", rest)))
    return rest


def random_trace(rng, labels, most=8):
    density = rng.choice([0.1, 0.5, 0.9])
    steps = range(rng.randint(1, most))
    return [frozenset(one for one in labels if rng.random() < density) for _ in steps]


def by_guards(dfa):
    """Runs what is printed, and checks that just one guard holds at each step."""
    written = dfa_json(dfa)
    edges = {}
    for edge in written["transitions"]:
        python = edge["guard"].replace("!", " not ").replace("&", "and").replace("|", "or")
        edges.setdefault(edge["from"], []).append((compile(python.strip(), "", "eval"), edge["to"]))

    def accepts(trace):
        state = 0
        for letter in trace:
            values = {"true": True} | {label: label in letter for label in dfa.labels}
            (state,) = (target for guard, target in edges[state] if eval(guard, values))
        return state in written["accept"]

    return accepts


@pytest.mark.parametrize("long_sequence", [8, 0])
def test_random_formulas_are_right_and_minimal(long_sequence, monkeypatch):
    monkeypatch.setattr("rmlang.compiler.formulas.spot.writing._LONG_SEQUENCE", long_sequence)
    rng = random.Random(0)
    for _ in range(120):
        formula = random_ltl(rng, 4, "abcdef")
        text = ltl_text(formula)
        table = rmlang.ltl(text)
        with monkeypatch.context() as patch:
            patch.setattr(limits, "SUBSET_LABELS", -1)
            whole, in_parts = rmlang.ltl(text), formula_dfa(read_ltl(text), None)
        for dfa in whole, in_parts:
            assert isinstance(dfa, SymbolicDfa)
            assert dfa.states == table.states, text
            assert dfa.differs_from(table) is None, text
            assert len(dfa.shortest_accepted() or ()) == len(table.shortest_accepted() or ())
            printed = by_guards(dfa)
            for trace in (random_trace(rng, "abcdef") for _ in range(15)):
                assert printed(trace) == dfa.accepts(trace) == holds(formula, trace), (text, trace)


def test_random_regexes_agree_with_their_tables(monkeypatch):
    rng = random.Random(0)
    texts = [random_regex(rng, 4)[0] for _ in range(100)]
    tables = list(map(rmlang.regex, texts))
    monkeypatch.setattr(limits, "SUBSET_LABELS", -1)
    for text, table in zip(texts, tables, strict=True):
        dfa = rmlang.regex(text)
        assert dfa.states == table.states, text
        assert dfa.differs_from(table) is None, text


@pytest.mark.parametrize(
    ("formula", "states"), [(chain(NAMES), 21), (sequence(NAMES[:5], NAMES[5:10]), 34)]
)
def test_errands_over_free_labels(formula, states):
    dfa, rng = rmlang.ltl(ltl_text(formula)), random.Random(0)
    assert dfa.states == states
    printed = by_guards(dfa)
    for trace in (random_trace(rng, NAMES, 7) for _ in range(100)):
        assert printed(trace) == holds(formula, trace)


def test_errands_over_exclusive_labels():
    goals = [f"a{n}" for n in range(20)]
    avoid = [" | ".join(f"a{n}" for n in range(40) if n != goal) for goal in range(20)]
    labels = "\n".join(f"a{n} = n == {n}" for n in range(40))
    spec = rmlang.loads(f"""
        environment mdp {{ var n: 0..40 = 0; action go {{ n = (n + 1) % 41 }} }}
        labels {{ {labels} }}
        advice untils = ltl {{ {ltl_text(chain(goals))} }}
        machine strict = ltl {{ {ltl_text(sequence(goals, avoid))} }}
    """)
    assert spec.advice["untils"].dfa.states == 21
    assert [reward.mean for _, reward, _ in spec.machines["strict"].run([*goals, ""])][-2:] == [
        0,
        1,
    ]
    assert list(spec.machines["strict"].run(["a0", "a21"]))[-1][0] == "failed"


@pytest.mark.parametrize(
    ("deadline", "steps"), [("F[0:100] b", 100), ("(b | X" * 30 + " b" + ")" * 30, 30)]
)
def test_overlapping_deadlines_need_only_the_nearest(deadline, steps):
    dfa = rmlang.ltl(f"G(a -> {deadline})")
    assert dfa.states == steps + 2
    assert dfa.accepts(["a"] * steps + ["b"])
    assert not dfa.accepts(["a"] * (steps + 1) + ["b"])


def test_forty_labels_in_every_view():
    dfa = pickle.loads(pickle.dumps(rmlang.ltl(f"F({PAIRS})")))
    assert repr(dfa) == "<Dfa: 2 states, every set of 40 labels>"
    assert f'"{PAIRS}"' in json.dumps(dfa_json(dfa))
    assert PAIRS in dfa_dot(dfa)
    assert "q1" in dfa_svg(dfa)
    pasted = rmlang.loads(f"labels {{ {', '.join(dfa.labels)} }}\n{dfa_source(dfa, 'v')}")
    assert pasted.advice["v"].dfa.accepts([["p3", "q4"], ["p7", "q7"]])
    assert not pasted.advice["v"].dfa.accepts([["p3", "q4"], ["p7", "q8"]])


def test_forty_labels_combine():
    any_pair, first = rmlang.ltl(f"F({PAIRS})"), rmlang.ltl("F(p0 & q0)")
    assert first.exceeds(any_pair) is None
    (letter,) = any_pair.exceeds(first)
    assert len(letter) == 2
    assert any_pair.accepts([letter])
    assert (~any_pair).differs_from(rmlang.ltl(f"G !({PAIRS})")) is None
    with pytest.raises(rmlang.RmlangError, match="limit of 65,536"):
        _ = any_pair.next


def test_a_task_among_forty_labels_knows_when_it_is_lost():
    names = ", ".join(f"p{n}, q{n}" for n in range(20))
    task = f"F({PAIRS}) & G(stop -> G !({' | '.join(NAMES)}))"
    spec = rmlang.loads(f"labels {{ stop, {names} }}; machine m = ltl {{ {task} }}")
    assert [state for state, _, _ in spec.machines["m"].run(["p1", "stop"])][-1] == "failed"
    assert [state for state, _, _ in spec.machines["m"].run(["p1", ["p9", "q9"]])][-1] == "done"


def test_advice_whose_whole_automaton_is_vast_still_loads():
    spec = rmlang.loads(
        f"labels {{ {', '.join(NAMES[:13])} }}\n"
        f"advice v = ltl {{ {' & '.join(f'F {name}' for name in NAMES[:13])} }}"
    )
    assert spec.advice["v"].dfa.accepts([NAMES[:6], NAMES[6:]])


def test_guards_that_would_fill_the_memory_are_refused():
    parity = " <-> ".join(f"p{n}" for n in range(40))
    dfa = rmlang.ltl(f"G({parity})")
    assert dfa.states == 2
    with pytest.raises(rmlang.RmlangError, match="too large to write out"):
        dfa_dot(dfa)


def test_what_is_printed_does_not_depend_on_earlier_formulas():
    rng = random.Random(3)
    text = "G((a & b | c) -> X(d U (e | f & g))) & F(h & X i) | j"
    expected = dfa_dot(rmlang.ltl(text))
    for _ in range(10):
        rmlang.ltl(ltl_text(random_ltl(rng, 4, NAMES)))
        assert dfa_dot(rmlang.ltl(text)) == expected


def test_states_that_spot_leaves_alike_are_merged(monkeypatch):
    texts = ["F X F a -> F a", "F a <-> F WX b", "F G WX a & G F G a", "(G a -> a) -> G a"]
    sizes = [rmlang.ltl(text).states for text in texts]
    monkeypatch.setattr(limits, "SUBSET_LABELS", -1)
    assert [rmlang.ltl(text).states for text in texts] == sizes


def test_the_order_in_which_labels_are_written_does_not_matter():
    any_p = " | ".join(NAMES)
    for dfa in (
        rmlang.ltl(f"({any_p}) U ({PAIRS})"),
        rmlang.regex(f"[{any_p}]* [{PAIRS}] .*"),
        rmlang.ltl(f"G({any_p}) & F({PAIRS})"),
        rmlang.ltl(f"G({any_p})") & rmlang.ltl(f"F({PAIRS})"),
    ):
        printed = by_guards(dfa)
        assert dfa.states == 3
        assert printed([{"p3"}, {"p19", "q19"}])
        assert not printed([{"p3", "q4"}, {"q3"}, {"p19", "q19"}])


def test_a_table_over_chosen_letters():
    table = rmlang.ltl(f"F({PAIRS})").over(["p1", {"p1", "q1"}])
    assert table.accepting[table.next[0]].tolist() == [False, False, True]
