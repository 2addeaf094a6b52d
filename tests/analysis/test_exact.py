import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rmlang
from rmlang.analysis.exact import ExactJudge
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.planning import bellman
from rmlang.planning.solver import solve
from tests.oracles import exact_value, small_specs, values_of_all_policies

ROOT = Path(__file__).parents[2]
EXPECTED = json.loads((ROOT / "tests/expected.json").read_text())
quick = settings(derandomize=True, max_examples=80, deadline=None)


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: f"{case['spec']}{case.get('set', '')}")
def test_optima_match_an_independent_solver(case):
    analysis = rmlang.check(rmlang.load(ROOT / "examples" / case["spec"], set=case.get("set")))
    assert analysis.states == case["states"]
    optima = {name: facts.optimum for name, facts in analysis.machines.items()}
    assert optima == pytest.approx(case["optimum"], abs=1e-8)


@quick
@given(small_specs())
def test_optimum_and_worst_are_the_extremes_over_all_policies(spec):
    values = list(values_of_all_policies(spec.mdp, spec.machines["m"]))
    judge = ExactJudge(spec.mdp, spec.machines["m"])
    assert judge.optimum == pytest.approx(max(values), rel=1e-9, abs=1e-11)
    assert judge.worst == pytest.approx(min(values), rel=1e-9, abs=1e-9)


@quick
@given(small_specs(most_states=7, most_machine_states=4), st.integers(0, 2**32))
def test_a_policy_with_any_memory_has_the_value_of_its_linear_system(spec, seed):
    mdp, machine, random = spec.mdp, spec.machines["m"], np.random.default_rng(seed)
    memory = random.integers(3, size=(3, len(mdp.alphabet)), dtype=np.int32)
    policy = Policy(mdp.alphabet, memory, random.integers(2, size=(mdp.states, 3), dtype=np.int32))
    expected = exact_value(mdp, machine, lambda s, _, m: policy.act(s, m), policy.remember)
    judge = ExactJudge(mdp, machine)
    assert judge.final_value(policy) == pytest.approx(expected, rel=1e-9, abs=1e-12)
    stakes = abs(judge.optimum) or judge.optimum - judge.worst
    assert judge.value(policy, 0.03) == pytest.approx(expected, abs=1e-6 * stakes + 1e-12)


def corridor(length, transitions, discount=0.95):
    spec = rmlang.loads(f"""
        environment grid {{ map = "@{"." * (length - 1)}g"; discount = {discount}; horizon = 1e9 }}
        labels {{ goal = at "g" }}
        machine m {{ start s; {transitions} }}
    """)
    return ExactJudge(spec.mdp, spec.machines["m"])


def test_a_distant_goal_keeps_its_relative_precision():
    judge = corridor(3000, "final done; s -> done on goal reward 1")
    assert judge.optimum == pytest.approx(0.95**2999, rel=1e-9, abs=0)


def test_a_discount_near_one_converges():
    judge = corridor(2, "s -> t on goal reward 1; t -> s on !goal", discount=0.999999)
    assert judge.optimum == pytest.approx(0.999999 / (1 - 0.999999**2), rel=1e-8)


@pytest.mark.parametrize("discount", [0.5, 0.9, 0.99])
def test_an_optimum_of_zero_is_exactly_zero_though_a_bait_pays_first(discount):
    spec = rmlang.loads(f"""
        environment mdp {{
          var s: 0..4 = 0
          action stroll {{ 0.3: s = (s + 1) % 5; 0.7: s = (s + 3) % 5 }}
          action bite {{ nothing }}
          discount = {discount}; horizon = 5000
        }}
        labels {{ bite = action == bite; home = s == 0 }}
        machine m {{
          start free
          free -> hooked on bite reward 1
          hooked -> free on home reward -1000
          hooked -> hooked otherwise reward -1000
        }}
    """)
    assert ExactJudge(spec.mdp, spec.machines["m"]).optimum == 0


def test_solved_at_is_where_the_curve_stays_near_the_optimum():
    judge = corridor(1, "final done; s -> done on goal reward 1")
    curve = [(0, 0.0), (100, 1.0), (200, 0.96), (300, 0.97), (400, 1.0)]
    assert judge.solved_at(curve, tolerance=0.03) == 300
    assert judge.solved_at(curve, tolerance=0.05) == 100
    assert judge.solved_at([*curve, (500, 0.9)], tolerance=0.03) is None


def test_never_finishing_under_a_step_cost_is_not_solved():
    judge = corridor(80, "final done; s -> done on goal; s -> s otherwise reward -1")
    assert judge.optimum - judge.worst < 0.03 * abs(judge.optimum)
    assert judge.solved_at([(0, judge.worst)], tolerance=0.03) is None


@pytest.mark.parametrize("seed", range(3))
def test_a_wandering_policy_at_the_highest_discount_has_the_value_of_its_linear_system(seed):
    rows = "\n".join(["@......a", *["........"] * 5, "b......."])
    spec = rmlang.loads(f'''
        environment grid {{
          map = """{rows}"""
          slip = 0.3; discount = 0.999999
        }}
        labels {{ a = at "a"; b = at "b" }}
        machine m {{ start s; s -> t on a; t -> s on b reward 1 }}
    ''')
    mdp, machine = spec.mdp, spec.machines["m"]
    actions = np.random.default_rng(seed).integers(4, size=(mdp.states, 1)).astype(np.int32)
    expected = exact_value(mdp, machine, lambda state, at, memory: actions[state, 0])
    value = solve(mdp, Payoffs.of(machine), actions.repeat(2, axis=1)).value
    assert value == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("order", [1, -1])
def test_a_long_chain_with_setbacks_takes_few_sweeps(order, monkeypatch):
    size, calls, settle = 30_000, [], bellman.settle
    actions = ["action on { 0.9: x = x + 1; 0.1: x = max(x - 1, 0) }", "action back { x = 0 }"]
    spec = rmlang.loads(f"""
        environment mdp {{
          var x: 0..{size} = 0; {"; ".join(actions[::order])}
          end when x == {size}; discount = 0.999; horizon = 1e9
        }}
        labels {{ goal = x == {size} }}
        machine m {{ start s; s -> s on goal reward 1 }}
    """)
    monkeypatch.setattr(bellman, "settle", lambda *work: calls.append(1) or settle(*work))
    # `onward` is the discount that getting one step further is expected to cost.
    onward, expected = 1.0, 1 / 0.999
    for place in range(size):
        onward = 0.999 * 0.9 / (1 - 0.999 * 0.1 * (onward if place else 1))
        expected *= onward
    assert ExactJudge(spec.mdp, spec.machines["m"]).optimum == pytest.approx(
        expected, rel=1e-8, abs=0
    )
    assert len(calls) < 5
