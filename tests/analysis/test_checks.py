from pathlib import Path

import pytest

import rmlang
from rmlang.analysis.equivalence import difference
from rmlang.views.layout import runs_of

EXAMPLES = Path(__file__).parents[2] / "examples"
CORRIDOR = """\
environment grid { map = "a@..b"; horizon = HORIZON }
labels { a = at "a"; b = at "b" }
"""


def corridor(text, horizon=50):
    return rmlang.loads(CORRIDOR.replace("HORIZON", str(horizon)) + text, name="task.rm")


WARNINGS = {
    "earns nothing": ("machine m { start s; final t; s -> t on b }", 50),
    "horizon too short": (
        "machine m { start s; final u; s -> t on a; t -> u on b reward 1 }",
        4,
    ),
    "noise too narrow": (
        "machine m { start s; s -> s on b reward uniform(1, 2) }\nlearn srmi { noise = 0.5 }",
        50,
    ),
    "noise has no bound": (
        "machine m { start s; s -> s on b reward normal(1, 0.1) }\nlearn srmi { noise = 5 }",
        50,
    ),
    "noise has no bound, as in the paper": (
        "machine m { start s; s -> s on a reward normal(2, 1); s -> s on b reward normal(1, 1) }\n"
        "learn srmi { noise = 9; paper = true }",
        50,
    ),
    "noise hides a difference": (
        "machine m { start s; s -> s on a reward 1; s -> s on b reward uniform(1, 1.2) }\n"
        "learn srmi { noise = 0.2 }",
        50,
    ),
}


@pytest.mark.parametrize("case", WARNINGS)
def test_warning(case, snapshot):
    (warning,) = rmlang.check(corridor(*WARNINGS[case])).diagnostics
    assert warning.render() == snapshot


def test_a_horizon_that_just_fits_and_a_task_of_costs_are_fine():
    assert not rmlang.check(corridor(WARNINGS["horizon too short"][0], 5)).diagnostics
    costs = "machine m { start s; final t; s -> t on b; s -> s otherwise reward -1 }"
    assert not rmlang.check(corridor(costs)).diagnostics


def test_a_reward_that_the_discount_rounds_to_nothing_is_pointed_out():
    spec = rmlang.loads(f"""
        environment grid {{ map = "@{"." * 1200}g"; discount = 0.5; horizon = 2000 }}
        labels {{ goal = at "g" }}
        machine m {{ start s; s -> s on goal reward 1 }}
    """)
    assert "leaves nothing" in rmlang.check(spec).diagnostics[0].message


def test_a_run_that_needs_luck_says_so():
    spec = rmlang.loads("""
        environment mdp { var won: bool = false; action bet { 0.1: won = true; 0.9: nothing } }
        labels { win = won }
        machine m { start s; s -> s on win reward 1 }
    """)
    assert rmlang.check(spec).machines["m"].shortest_rewarded.lucky_steps == 1


@pytest.mark.parametrize("slippery", [0, 0.1])
@pytest.mark.parametrize(("name", "steps"), [("deliver", 29), ("patrol", 30)])
def test_the_shortest_rewarded_run_is_rewarded_when_walked(name, steps, slippery):
    spec = rmlang.load(EXAMPLES / f"office/{name}.rm", set={"slippery": slippery})
    actions = runs_of(rmlang.check(spec).machines[name].shortest_rewarded.actions)
    rewards = [step.machines[name].reward.mean for step in rmlang.walk(spec, actions)]
    assert rewards == [0] * (steps - 1) + [1]


@pytest.mark.parametrize(
    ("other", "noise", "differs_on"),
    [
        ("final end; s -> t on a; t -> t2 on a; t, t2 -> end on b reward 1", 0, None),
        # The world never yields `b` on the step after `a`.
        ("final end; s, t -> t0 on a; t0 -> t on !a & !b; t -> end on b reward 1", 0, None),
        ("final end; s -> end on b reward 1", 0, "; ; b"),
        ("s -> t on a; t -> s on b reward 1", 0, "a; ; ; ; b"),
        ("final end; s -> t on a; t -> end on b reward 1.05", 0, "a; ; ; ; b"),
        ("final end; s -> t on a; t -> end on b reward 1.05", 0.4, None),
        ("final end; s -> t on a; t -> end on b reward 1.15", 0.4, "a; ; ; ; b"),
    ],
)
def test_equivalence_is_about_the_traces_that_the_world_can_produce(other, noise, differs_on):
    spec = corridor(f"""
        machine true_one {{ start s; final end; s -> t on a; t -> end on b reward 1 }}
        machine other {{ start s; {other} }}
    """)
    trace = difference(spec.mdp, spec.machines["true_one"], spec.machines["other"], noise)
    assert (trace and "; ".join(", ".join(letter) for letter in trace)) == differs_on
