import time
from collections import Counter
from pathlib import Path

import gymnasium
import pytest
from numba.core.compiler_lock import global_compiler_lock

import rmlang
from rmlang.learning.algorithms.model_based_qrm import ModelBasedQrm
from rmlang.learning.algorithms.qrm import Qrm
from rmlang.learning.algorithms.registry import Given
from rmlang.learning.engine.counts import Counts
from rmlang.learning.engine.drivers import TableDriver
from rmlang.learning.engine.loop import Loop
from rmlang.model.settings import Settings

EXAMPLES = Path(__file__).parents[2] / "examples"
LOOP = '''
    environment grid {
      map = """
        a...........
        ............
        .....@......
        ...........b
      """
      slip = 0.2; discount = 0.999
    }
    labels { a = at "a"; b = at "b" }
    machine task { start s; s -> t on a; t -> s on b reward 1 }
'''


def office(learn):
    return rmlang.loads(f'import "office/deliver.rm"\n{learn}', name=str(EXAMPLES / "test.rm"))


def test_the_counts_are_those_of_the_log(monkeypatch):
    monkeypatch.setattr("rmlang.learning.engine.loop._FIRST_OUTCOMES", 4)
    spec = rmlang.load(EXAMPLES / "office/deliver.rm", set={"slippery": 0.3})
    task, steps = spec.machines["deliver"], []
    loop = Loop(TableDriver(spec.mdp, [task], 0), Settings(epsilon=0.5), 0)
    counts = Counts(loop, endings_are_sure=True)
    loop.record(lambda log: steps.extend(log[["state", "action", "successor", "letter"]].tolist()))
    Qrm(loop, Given([task], [task]))
    loop.advance(30_000)
    tries, model = Counter(step[:2] for step in steps), counts.model(at_least=3)
    expected = {one: n / tries[one[:2]] for one, n in Counter(steps).items() if tries[one[:2]] >= 3}
    assert expected == {
        (state, action, model.successor[at], model.letter[at]): model.probability[at]
        for state in range(model.states)
        for action, at in model.moves(state)
    }


def test_planning_takes_a_fraction_of_the_steps():
    spec = office("learn qrm {}; learn plain = qrm { plan = false }")
    planned, plain = rmlang.run(spec, steps=20_000, seeds=3).groups
    assert planned.solved_at <= 2500 < plain.solved_at


def test_a_loop_at_a_discount_near_one_is_solved():
    assert rmlang.run(rmlang.loads(LOOP + "learn qrm { steps = 30_000 }"))[0].solved_at


def test_tasks_that_end_on_each_others_labels_are_both_solved():
    runs = rmlang.run(
        rmlang.loads("""
            environment grid { map = "c..a..@..b..d" }
            labels { a = at "a"; b = at "b"; c = at "c"; d = at "d" }
            machine west = ltl { !b U c }
            machine east = ltl { !a U d }
            learn qrm { task = all; steps = 1000 }
        """)
    )
    assert [run.value for run in runs] == pytest.approx([0.95**5] * 2)


class Bridge(gymnasium.Env):
    """Action -1 crosses at once, but half the time ends the episode. Action 0 goes round."""

    observation_space = gymnasium.spaces.Discrete(5)
    action_space = gymnasium.spaces.Discrete(2, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return 0, {}

    def step(self, action):
        assert action in self.action_space
        crosses = action == -1 and self.place == 0
        self.place = 3 if crosses else min(self.place + 1, 4) if action == 0 else self.place
        return self.place, 0.0, crosses and self.np_random.random() < 0.5, False, {}


def test_an_ending_by_chance_is_counted_and_actions_keep_their_start(tmp_path):
    text = "labels { there }; machine m = ltl { F there }; learn qrm { steps = 5000 }"
    spec = rmlang.from_gymnasium(Bridge(), lambda place: {"there": place == 4}, text)
    (run,) = rmlang.run(spec, out=tmp_path)
    assert run.value == pytest.approx(0.95**3)
    assert run.policy.act(0) == rmlang.open_run(tmp_path)[0].policy.act(0) == 0


@pytest.mark.parametrize("setting", ["paper = true", "rate = 0.1", "shaping = true"])
def test_a_block_that_tunes_q_learning_does_not_plan(setting):
    assert not office(f"learn qrm {{ {setting} }}").learns[0].settings.plan
    with pytest.raises(rmlang.RmlangError, match="without planning"):
        office(f"learn qrm {{ {setting}; plan = true }}")


def test_a_sweep_of_shaping_compares_one_learner():
    runs = rmlang.run(office("learn qrm { steps = 100 }"), sweep={"shaping": [False, True]})
    assert [run.settings.plan for run in runs] == [False, False]


def test_what_is_not_run_as_published_has_a_plus(tmp_path):
    spec = office("learn qrm {}; learn jirp { paper = true }; learn active {}")
    results = rmlang.run(spec, steps=300, out=tmp_path)
    lines = repr(results).splitlines()
    assert [line.split()[0] for line in lines[1:4]] == ["qrm+", "jirp", "active"]
    assert any(line.startswith("+ Not as published") for line in lines)
    for name in "curves.svg", "report.html":
        assert ">qrm+" in (tmp_path / name).read_text()
    assert [run.algorithm for run in results] == ["qrm", "jirp", "active"]
    assert "+" not in repr(rmlang.run(spec, steps=300, only="jirp"))


def test_a_learner_goes_on_with_its_best_hypothesis_where_none_fits():
    for paper in "false", "true":
        block = f"learn jirp {{ max_states = 1; steps = 30_000; paper = {paper} }}"
        (run,) = results = rmlang.run(office(block))
        assert (run.failure, run.steps) == (None, 30_000)
        assert run.learned.misfits and "does not explain" in repr(results)


def test_a_run_that_gave_up_does_not_say_never():
    results = rmlang.run(
        rmlang.loads("""
        environment gymnasium { id = "CliffWalking-v1" }
        learn jirp { task = environment }""")
    )
    assert "gave up" in repr(results)
    assert "never" not in repr(results)


def test_a_likely_short_way_does_not_hide_the_long_way_back():
    spec = rmlang.loads("""
        environment mdp {
          var s: 0..20 = 0
          action jump when s == 0 { 0.85: s = 20; 0.15: s = 1 }
          action jump, fall when s > 0 { s = 1 }
          action climb when s > 0 { s = min(s + 1, 20) }
        }
        labels { top = s == 20 }
        machine m = ltl { F top }
        learn qrm { steps = 30_000; seeds = 3 }
    """)
    assert all(run.solved_at for run in rmlang.run(spec))


@pytest.mark.parametrize("other", [{"rate": [0.5]}, {"paper": [False, True]}])
def test_no_row_says_that_it_planned_and_did_not(other):
    with pytest.raises(rmlang.RmlangError, match="without planning"):
        rmlang.run(office("learn qrm {}"), sweep={"plan": [True, False], **other})


def test_seconds_leave_out_the_compiling_of_kernels(monkeypatch):
    train = ModelBasedQrm.train

    def compile_and_train(self):
        with global_compiler_lock:
            time.sleep(0.5)
        train(self)

    monkeypatch.setattr(ModelBasedQrm, "train", compile_and_train)
    started = time.perf_counter()
    (run,) = rmlang.run(office("learn qrm { steps = 100 }"), jobs=1)
    assert run.seconds <= time.perf_counter() - started - 0.5
