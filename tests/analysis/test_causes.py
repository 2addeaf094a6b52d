import statistics
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import rmlang
from rmlang.analysis.causes import Foresight, false_causes
from rmlang.analysis.judge import Judge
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


def test_cutting_episodes_under_true_causes_never_changes_the_optimum():
    cut_values = []

    @settings(derandomize=True, max_examples=120, deadline=None)
    @given(small_spec_texts(most_states=4, most_machine_states=3), st.randoms())
    def check(text, chance):
        statements = "\n".join(chance.sample(STATEMENTS, 12))
        spec = rmlang.loads(f"{text}\ncauses {{\n{statements}\n}}")
        mdp, task = spec.mdp, spec.machines["m"]
        true = [cause for cause in spec.causes if not list(false_causes(mdp, [cause]))]
        assume(true)
        foresight = Foresight.of(task, true, mdp.discount, mdp.may_end)
        whole, cut = Judge(mdp, task), Judge(mdp, foresight.cut_machine())
        assert cut.optimum == pytest.approx(whole.optimum, rel=1e-8, abs=1e-10)
        assert cut.worst == pytest.approx(whole.worst, rel=1e-8, abs=1e-10)
        cut_values.extend(value for value in foresight.settled if value == value)

    check()
    assert 0 in cut_values
    assert min(cut_values) < 0
