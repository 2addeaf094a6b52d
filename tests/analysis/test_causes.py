import statistics
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import rmlang
from rmlang.analysis.causes import Foresight, false_causes
from rmlang.analysis.exact import ExactJudge
from tests.oracles import small_spec_texts

KEYS = Path(__file__).parents[2] / "examples/keys.rm"
STATEMENTS = [
    f"{premise} => {conclusion}"
    for premise in ("p", "q", "!p", "!q", "p & X q")
    for conclusion in ("G !p", "G !q", "X G !p", "X G !q", "G p", "X p", "X !q", "XX p")
]


def test_check_says_what_the_causes_settle():
    settled = rmlang.check(rmlang.load(KEYS)).machines["tour"].settled
    assert "after `b` without `e1`, `tour` can earn nothing" in settled
    assert "after `k2` without `e2`, `tour` can earn nothing" in settled


@pytest.mark.parametrize(
    ("task", "sentence"),
    [
        ("F a & F b & F c", "after `v` without `a`, or without `b`, `m` can earn nothing"),
        ("(F a | F b) & F c", "after `v` with none of `a`, `b`, `m` can earn nothing"),
    ],
)
def test_a_sentence_names_all_that_would_have_saved_the_episode(task, sentence):
    spec = rmlang.loads(f"""
        environment grid {{ map = "@abv.c"; push "v" right }}
        labels {{ a = at "a"; b = at "b"; c = at "c"; v = at "v" }}
        machine m = ltl {{ {task} }}
        causes {{ v => G !a; v => G !b }}
    """)
    settled = rmlang.check(spec).machines["m"].settled
    assert settled == (sentence,)


def test_a_false_cause_is_an_error_with_the_shortest_run_that_breaks_it():
    spec = rmlang.loads(KEYS.read_text().replace("XXXX", "XXX"))
    for command in (rmlang.check, rmlang.run):
        with pytest.raises(rmlang.RmlangError, match="`c => XXX k2` is false") as raised:
            command(spec)
    actions = raised.value.diagnostics[0].notes[1].removeprefix("actions: ")
    labels = [step.labels for step in rmlang.walk(spec, actions)]
    assert len(labels) == 10
    assert labels[-4] == {"c"}
    assert "k2" not in labels[-1]


def test_causes_save_steps_and_reach_the_same_value():
    runs = rmlang.run(KEYS, seeds=3, steps=400_000)
    plain, causal = ([run for run in runs if run.learn == name] for name in ("plain", "causal"))
    assert [run.value for run in causal] == pytest.approx([run.value for run in plain])
    steps = [statistics.median(run.solved_at for run in some) for some in (plain, causal)]
    assert steps[1] <= steps[0] / 3


def test_qrm_learns_under_causes_too():
    (run,) = rmlang.run(
        rmlang.loads(KEYS.read_text() + "learn qrm { steps = 100_000 }"), only=["qrm"]
    )
    assert run.value == pytest.approx(run.optimum)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(small_spec_texts(most_states=4, most_machine_states=3), st.permutations(STATEMENTS))
def test_cutting_episodes_under_true_causes_never_changes_the_optimum(text, statements):
    spec = rmlang.loads(f"{text}\ncauses {{ {'; '.join(statements[:12])} }}")
    mdp, task = spec.mdp, spec.machines["m"]
    true = [cause for cause in spec.causes if not list(false_causes(mdp, [cause]))]
    assume(true)
    cut = ExactJudge(mdp, Foresight.of(task, true, mdp.discount, mdp.may_end).cut_machine())
    whole = ExactJudge(mdp, task)
    assert cut.optimum == pytest.approx(whole.optimum, rel=1e-8, abs=1e-10)
    assert cut.worst == pytest.approx(whole.worst, rel=1e-8, abs=1e-10)


@pytest.mark.parametrize(
    ("ending", "settled"), [("", "will earn exactly -2 more"), ("end when x == 4", None)]
)
def test_a_step_cost_for_ever_is_settled_only_if_the_world_cannot_end_it(ending, settled):
    spec = rmlang.loads(f"""
        environment grid {{ map = "g@v.."; push "v" right; discount = 0.95; {ending} }}
        labels {{ goal = at "g"; lost = at "v" }}
        machine m {{ start s; final t; s -> t on goal reward 1; s -> s otherwise reward -0.1 }}
        causes {{ lost => G !goal }}
    """)
    expected = (f"after `lost`, `m` {settled}",) if settled else ()
    assert rmlang.check(spec).machines["m"].settled == expected
