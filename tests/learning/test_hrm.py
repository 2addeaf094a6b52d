import statistics

import pytest
from hypothesis import given, settings

import rmlang
from tests.oracles import by_induction, small_spec_texts
from tests.plugin_helpers import EXAMPLES

# The nearest `a` is 2 steps to the right, and then the goal 9 to the left. By the other `a`, the
# goal is 7 steps away.
DETOUR = """
environment grid { map = "g..a...@.a"; discount = 0.9; horizon = 200 }
labels { a = at "a"; g = at "g" }
machine m { start s; final done; s -> t on a; t -> done on g reward 1 }
"""


def run(text, learn, **options):
    spec = rmlang.loads(f"{text}\nlearn {learn}", name=str(EXAMPLES / "test.rm"))
    return rmlang.run(spec, **options)


@pytest.mark.parametrize("paper", ["false", "true"])
def test_it_settles_on_the_nearest_subgoal_where_qrm_does_not(paper):
    for one in run(DETOUR, f"hrm {{ paper = {paper} }}", steps=20_000, seeds=3):
        assert (one.value, one.optimum) == pytest.approx((0.9**10, 0.9**6))
    assert run(DETOUR, f"qrm {{ paper = {paper} }}", steps=20_000)[0].value == pytest.approx(0.9**6)


def test_the_controller_chooses_among_edges_by_where_it_is(tmp_path):
    text = """
        environment grid { map = "a.@.......@.b"; discount = 0.9; horizon = 200 }
        labels { a = at "a"; b = at "b" }
        machine m { start s; final done; s -> done on a reward 1; s -> done on b reward 1.5 }"""
    (one,) = run(text, "hrm {}", steps=30_000, out=tmp_path)
    assert one.value == pytest.approx(0.9 * (1 + 1.5) / 2)
    assert rmlang.value(rmlang.loads(text), rmlang.open_run(tmp_path)[0].policy) == one.value


@pytest.mark.parametrize("task", ["office/patrol.rm", "office/deliver.rm"])
def test_it_reaches_a_rewarded_run_before_qrm(task):
    def rewarded_at(learn):
        runs = run(f'import "{task}"', f"{learn} {{ paper = true }}", steps=40_000, seeds=5)
        return statistics.median(next(n for n, value in one.curve if value > 0) for one in runs)

    assert rewarded_at("hrm") < 0.8 * rewarded_at("qrm")


@pytest.mark.parametrize("cost", [0, -0.01])
@pytest.mark.parametrize("prize", [1e-6, 1e6])
def test_any_scale_of_reward_will_do(prize, cost):
    text = f"""
        environment grid {{ map = "a...@..b"; horizon = 100 }}
        labels {{ a = at "a"; b = at "b" }}
        machine m {{ start s; final done; s -> t on a; t -> done on b reward {prize}
            s -> s otherwise reward {cost * prize}; t -> t otherwise reward {cost * prize} }}"""
    assert run(text, "hrm {}", steps=10_000)[0].solved_at


@settings(max_examples=25, deadline=None, derandomize=True)
@given(small_spec_texts(most_states=4, most_machine_states=3, horizons=(4, 30)))
def test_its_value_is_that_of_its_policy(text):
    (one,), spec = run(text, "hrm {}", steps=1500), rmlang.loads(text)
    expected = by_induction(spec.mdp, spec.machines["m"], policy=one.policy)
    assert one.value == pytest.approx(expected, rel=1e-8, abs=1e-12)


def test_it_learns_in_a_world_without_a_model():
    text = """
        environment gymnasium { id = "FrozenLake-v1"; option is_slippery = false }
        labels { right = observation == 2 & info("prob") > 0; down = observation == 10 }
        machine m { start s; final done; s -> t on right; t -> done on down reward 1 }"""
    (one,) = run(text, "hrm {}", steps=10_000)
    assert one.sampled and one.value == pytest.approx(0.95**3)


def test_it_keeps_off_a_cliff_whose_fine_outweighs_the_prize():
    text = (
        """
        environment grid { map = """
        + '"""\n.....\n.....\n.....\n@xxxg\n"""'
        + """; slip = 0.02 }
        labels { fell = at "x"; g = at "g" }
        machine m { start s; final won, lost
            s -> won on g reward 1; s -> lost on fell reward -30 }"""
    )
    (one,) = run(text, "hrm {}", steps=3_000_000)
    assert one.value == pytest.approx(one.optimum, abs=0.05)
