"""Values are what episodes pay, and episodes are cut at the horizon."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rmlang
from rmlang.analysis.exact import ExactJudge
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.planning import horizon
from rmlang.planning.solver import solve
from tests.oracles import by_induction, small_spec_texts, small_specs

quick = settings(derandomize=True, max_examples=100, deadline=None)
TIGHT = {"most_states": 7, "most_machine_states": 4, "horizons": (1, 2, 3, 5, 8, 13, 40)}
LURE = """
    environment grid { map = "n.@...........f"; horizon = 10 }
    labels { near = at "n"; far = at "f" }
    machine task { start s; final done; s -> done on near reward 1; s -> done on far reward 10 }
"""
TWO_GOALS = """
    environment grid { map = "na....@....b"; horizon = 10 }
    labels { near = at "n"; a = at "a"; b = at "b" }
    machine task {
      start s; final done
      s -> t on a; t -> done on b reward 10; any -> done on near reward 1
    }
"""
SLIP = """
    environment grid { map = "@........g"; slip = 0.3; horizon = 10 }
    labels { goal = at "g" }
    machine task = ltl { F goal }
"""
# Investing pays, but only while there is time to collect: no policy without a clock does well.
SEASON = """
    environment mdp {
      var growing: 0..3 = 0
      action invest when growing == 0 { growing = 1 }
      action wait when growing > 0 { growing = (growing + 1) % 4 }
      action work when growing == 0 { nothing }
      discount = 0.99; horizon = 7
    }
    labels { ripe = old(growing) == 3 & growing == 0; wage = action == work & growing == 0 }
    machine task { start s; s -> s on ripe reward 5; s -> s on wage reward 1 }
"""
LAKE = """
    environment gymnasium { id = "FrozenLake-v1"; option map_name = "8x8"; discount = 0.999 }
    labels { goal = observation == 63 }
    machine task = ltl { F goal }
"""
SEASON_OPTIMUM = 5 * 0.99**3 + 0.99**4 + 0.99**5 + 0.99**6


def mean_return(spec, policy, episodes):
    """With its standard error."""
    env, returns = rmlang.to_gymnasium(spec), []
    for episode in range(episodes):
        seen, _ = env.reset(seed=episode)
        memory, earned, weight, over = 0, 0.0, 1.0, False
        while not over:
            seen, reward, terminated, truncated, info = env.step(policy.act(seen["world"], memory))
            earned, weight = earned + weight * reward, weight * spec.mdp.discount
            memory, over = policy.remember(memory, info["labels"]), terminated or truncated
        returns.append(earned)
    return np.mean(returns), np.std(returns) / episodes**0.5


@quick
@given(small_specs(**TIGHT))
def test_optimum_and_worst_equal_a_backward_induction(spec):
    mdp, machine = spec.mdp, spec.machines["m"]
    judge = ExactJudge(mdp, machine)
    assert judge.optimum == pytest.approx(by_induction(mdp, machine), rel=1e-9, abs=1e-9)
    assert judge.worst == pytest.approx(by_induction(mdp, machine, min), abs=1e-6)


@quick
@given(small_specs(**TIGHT), st.integers(0, 2**32), st.integers(0, 12))
def test_a_policy_with_memory_and_a_clock_has_the_value_of_its_episodes(spec, seed, switches):
    mdp, machine, random = spec.mdp, spec.machines["m"], np.random.default_rng(seed)
    rows = random.integers([1, 0, 0, 0], [9, mdp.states, 3, 2], size=(switches, 4))
    policy = Policy(
        mdp.alphabet,
        random.integers(3, size=(3, len(mdp.alphabet)), dtype=np.int32),
        random.integers(2, size=(mdp.states, 3), dtype=np.int32),
        rows[rows[:, 0].argsort()],
    )
    judge, expected = ExactJudge(mdp, machine), by_induction(mdp, machine, policy=policy)
    assert judge.final_value(policy) == pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert judge.value(policy, 0.03) == pytest.approx(expected, abs=1e-4)


@quick
@given(small_specs(**TIGHT))
def test_a_plan_with_a_clock_earns_the_optimum(spec):
    mdp, machine = spec.mdp, spec.machines["m"]
    task = Payoffs.of(machine)
    steady = solve(mdp, task, everywhere=True).action_values().argmax(axis=2).astype(np.int32)
    _, actions, switches = horizon.Unrolled(mdp, task).plan(steady, 1e-10)
    earned = by_induction(mdp, machine, policy=Policy(mdp.alphabet, task.next, actions, switches))
    assert earned == pytest.approx(by_induction(mdp, machine), abs=1e-8)


@settings(quick, max_examples=12)
@given(small_spec_texts(**TIGHT))
def test_a_runs_value_is_the_mean_return_in_gymnasium(text):
    spec = rmlang.loads(text + "\nlearn qrm { steps = 3000 }")
    (run,) = rmlang.run(spec)
    mean, error = mean_return(spec, run.policy, 400)
    assert run.value == pytest.approx(mean, abs=4.5 * error + 0.01 * abs(mean) + 1e-9)


def test_a_kernel_that_is_resumed_gives_the_same(monkeypatch):
    spec = rmlang.loads(LAKE + "learn qrm { steps = 20_000 }")
    (whole,) = rmlang.run(spec)
    monkeypatch.setattr(horizon, "_NODES_PER_CALL", 50)
    (resumed,) = rmlang.run(spec)
    assert len(whole.policy.switches)
    assert resumed.curve == whole.curve
    assert ExactJudge(spec.mdp, spec.machines["task"]).optimum == whole.optimum


def test_a_horizon_that_makes_no_difference_costs_no_induction(monkeypatch):
    monkeypatch.delattr(horizon.Unrolled, "_induct")
    spec = rmlang.loads(SLIP.replace("horizon = 10", "discount = 0.999") + "learn qrm {}")
    assert rmlang.check(spec).machines["task"].optimum > 0.98
    assert not len(rmlang.run(spec, steps=5000)[0].policy.switches)


@pytest.mark.parametrize("algorithm", ["qrm", "jirp", "active"])
@pytest.mark.parametrize(
    ("text", "optimum"),
    [
        (LURE, 0.95),
        (TWO_GOALS, 0.95**5),
        (SLIP, 0.095440067),
        (SEASON, SEASON_OPTIMUM),
        (LAKE, 0.602707461),
    ],
    ids=["lure", "two goals", "slip", "season", "lake"],
)
def test_planning_learners_reach_the_optimum(algorithm, text, optimum):
    (run,) = rmlang.run(rmlang.loads(f"{text} learn {algorithm} {{ steps = 200_000 }}"))
    assert run.optimum == pytest.approx(optimum, abs=1e-9)
    assert run.solved_at is not None
    assert not run.learned or run.learned.equivalent


def test_a_learner_that_goes_for_what_is_out_of_reach_earns_nothing():
    (run,) = rmlang.run(rmlang.loads(TWO_GOALS + "learn qrm { plan = false; steps = 50_000 }"))
    assert (run.value, run.solved_at) == (0, None)


def test_a_clock_is_saved_with_its_policy(tmp_path):
    spec = rmlang.loads(SEASON + "learn qrm { steps = 2000 }")
    rmlang.run(spec, out=tmp_path / "run")
    (run,) = rmlang.open_run(tmp_path / "run")
    assert mean_return(spec, run.policy, 1)[0] == pytest.approx(SEASON_OPTIMUM)


def test_causes_do_not_promise_what_comes_after_the_horizon():
    (run,) = rmlang.run(
        rmlang.loads("""
            environment mdp {
              var due: 0..9 = 0
              action lend when due == 0 { due = 1 }
              action sell when due == 0 { due = 9 }
              action lend, sell when due > 0 & due < 9 { due = due + 1 }
              horizon = 5
            }
            labels { lent = due == 1; sold = old(due) == 0 & due == 9; repaid = due == 8 }
            machine m { start s; final done; s -> done on sold reward 1; s -> t on lent
                        t -> done on repaid reward 9 }
            causes { lent => G[0:6] !repaid & X[7] repaid }
            learn qrm { steps = 2000 }
        """)
    )
    assert run.value == run.optimum == 1


def as_scored_without_horizon(folder, **figures):
    for path in [folder / "experiment.json", *folder.glob("runs/*/run.json")]:
        record = json.loads(path.read_text())
        del record["horizon_counted"]
        if path.name == "run.json":
            del record["settings"]["plan"], record["improved"]
            record |= figures
        path.write_text(json.dumps(record))
    shutil.rmtree(max((folder / "runs").iterdir()))


def test_old_figures_are_kept_and_never_pooled_with_new_ones(tmp_path):
    spec = rmlang.loads(LURE + "learn qrm { plan = false; steps = 500; seeds = 2 }")
    rmlang.run(spec, out=tmp_path)
    as_scored_without_horizon(tmp_path, optimum=10 * 0.95**11)
    results = rmlang.open_run(tmp_path)
    assert (results[0].optimum, results[0].horizon_counted) == (10 * 0.95**11, False)
    assert "as if episodes had no `horizon`" in repr(results)
    with pytest.raises(rmlang.RmlangError, match="would not be comparable"):
        rmlang.run(resume=tmp_path)


def test_an_old_folder_whose_figures_hold_is_finished_with_its_own_qrm(tmp_path, caplog):
    text = LURE.replace("horizon = 10", "") + "learn qrm { steps = 5000; seeds = 2 }"
    rmlang.run(rmlang.loads(text), out=tmp_path)
    as_scored_without_horizon(tmp_path)
    assert [run.settings.plan for run in rmlang.run(resume=tmp_path)] == [False, False]
    assert "earlier rmlang" in caplog.text
