"""Each distribution against its textbook form, from the source text to both ways of drawing it."""

import dataclasses
import json
import math
from statistics import NormalDist

import numpy as np
import pytest

import rmlang
from rmlang.analysis.causes import Foresight
from rmlang.cli.main import main
from rmlang.files.records import record_of, run_from
from rmlang.learning.algorithms.catalogue import ALGORITHMS
from rmlang.learning.algorithms.registry import Given
from rmlang.learning.engine.drivers import TableDriver
from rmlang.learning.engine.experience import TaskLog
from rmlang.learning.engine.loop import Loop
from rmlang.model.reward import Reward
from rmlang.model.settings import Settings
from rmlang.model.simulation import TableWorld
from rmlang.views.automata.source import reward_source

DRAWS = 40_000
WORLD = "environment mdp { var on: bool = false; action flip { on = !on } }\nlabels { lit = on }\n"
CUMULATIVE = {
    "uniform(-3, -1)": lambda x: (x + 3) / 2,
    "triangular(0, 1, 4)": lambda x: x**2 / 4 if x < 1 else 1 - (4 - x) ** 2 / 12,
    "normal(-2, 0.5)": NormalDist(-2, 0.5).cdf,
    "bernoulli(0.3)": lambda x: 0.7 * (x >= 0) + 0.3 * (x >= 1),
    "bernoulli(0.1, -4)": lambda x: 0.1 * (x >= -4) + 0.9 * (x >= 0),
}


def paying(text):
    return rmlang.loads(f"{WORLD}machine m {{ start s; s -> s otherwise reward {text} }}")


def reward_of(text):
    return paying(text).machines["m"].rewards[0][0]


def kernel_draws(mdp, task, seed):
    loop = Loop(TableDriver(mdp, [task], seed), Settings(steps=DRAWS, plan=False), seed)
    log = TaskLog(loop, 1)
    ALGORITHMS["qrm"].build(loop, Given([task], [task])).run()
    return log.sample(0, were_cut=False).rewards


def python_draws(mdp, task, seed):
    world = TableWorld(mdp, task, seed)
    world.reset()
    return np.array([world.step(0)[2] for _ in range(DRAWS)])


@pytest.mark.parametrize("draws", [kernel_draws, python_draws])
@pytest.mark.parametrize("shift", [0, 2.5])
@pytest.mark.parametrize("text", CUMULATIVE)
def test_draws_follow_the_distribution_and_its_stated_moments(text, shift, draws):
    spec = paying(text)
    task = spec.machines["m"]
    reward = task.rewards[0][0].plus(shift)
    task = dataclasses.replace(task.as_table(), rewards=((reward,) * len(task.alphabet),))
    paid = draws(spec.mdp, task, seed=0)
    error = 1 / math.sqrt(DRAWS)

    # Kolmogorov and Smirnov's distance, which passes 1.95 errors once in a thousand.
    values, counts = np.unique(paid, return_counts=True)
    expected = [CUMULATIVE[text](value - shift) for value in values.tolist()]
    assert np.abs(np.cumsum(counts) / DRAWS - expected).max() < 1.95 * error
    assert abs(np.corrcoef(paid[1:], paid[:-1])[0, 1]) < 4 * error

    assert reward.mean == pytest.approx(paid.mean(), abs=4 * error * paid.std())
    assert reward.deviation == pytest.approx(paid.std(), rel=0.02)
    assert reward.low <= paid.min() and paid.max() <= reward.high
    assert reward.width == pytest.approx(math.inf if "normal" in text else np.ptp(paid), rel=0.02)


@pytest.mark.parametrize("draws", [kernel_draws, python_draws])
def test_normal_draws_have_tails_and_depend_on_the_seed_alone(draws):
    spec = paying("normal(0, 1)")
    first, again, other = (draws(spec.mdp, spec.machines["m"], seed) for seed in (1, 1, 2))
    expected = DRAWS * 2 * NormalDist().cdf(-3)
    assert np.sum(np.abs(first) > 3) == pytest.approx(expected, abs=4 * math.sqrt(expected))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("normal(2, 0)", 2),
        ("bernoulli(0)", 0),
        ("bernoulli(1)", 1),
        ("bernoulli(1, -3)", -3),
        ("bernoulli(0.5, 0)", 0),
        ("bernoulli(1 - 0.9 - 0.1)", 0),
    ],
)
def test_a_distribution_with_one_value_is_a_constant(text, value):
    assert reward_of(text) == Reward.constant(value)


@pytest.mark.parametrize("text", [*CUMULATIVE, "bernoulli(1e-12, 1e22)"])
def test_a_reward_prints_as_it_was_written(text):
    assert reward_source(reward_of(text)) == text


def test_distributions_stand_in_branches_definitions_and_formulas():
    machines = rmlang.loads("""
        labels { a }
        def luck = bernoulli(0.25, 8)
        machine block {
          var n: 1..2 = 1
          start s
          s -> s otherwise reward if a then normal(n, n / 4) else luck do n = 2
        }
        machine formula = ltl { F a } reward normal(3, 0.5)
    """).machines
    block, formula = (
        [reward for _, reward, _ in machine.run([{"a"}, {"a"}, set()])]
        for machine in machines.values()
    )
    assert block == [Reward.normal(1, 0.25), Reward.normal(2, 0.5), Reward.bernoulli(0.25, 8)]
    assert formula[0] == Reward.normal(3, 0.5)


@pytest.mark.parametrize(
    ("text", "spread"),
    [
        ("if lit then normal(9, 0.3) else uniform(0, 0.2)", 0.3),
        ("if lit then normal(9, 0.3) else bernoulli(0.01, -2)", 2),
    ],
)
def test_the_spread_is_the_largest_bound_or_deviation(text, spread):
    assert paying(text).machines["m"].spread == spread


@pytest.mark.parametrize("cost", ["normal(-0.1, 2)", "bernoulli(0.25, -0.4)"])
def test_a_cut_adds_the_settled_future_to_a_noisy_reward(cost):
    spec = rmlang.loads(f"""
        environment grid {{ map = "g@v.."; push "v" right; discount = 0.95 }}
        labels {{ goal = at "g"; lost = at "v" }}
        machine m {{ start s; final t; s -> t on goal reward 1; s -> s otherwise reward {cost} }}
        causes {{ lost => G !goal }}
    """)
    cut = Foresight.of(spec.machines["m"], spec.causes, 0.95, False).cut_machine()
    ((_, reward, ended),) = cut.run([{"lost"}])
    assert ended
    assert reward.mean == pytest.approx(-0.1 / (1 - 0.95))
    assert reward.deviation == reward_of(cost).deviation


def test_trace_shows_the_mean_and_how_the_reward_varies(tmp_path, capsys):
    path = tmp_path / "task.rm"
    path.write_text(paying("if lit then normal(0, 0.3) else bernoulli(0.25, -2)").source.text)
    assert main(["trace", str(path), "lit; ; lit"]) == 0
    rows = capsys.readouterr().out.splitlines()
    assert rows[2].endswith("s, reward 0 (deviation 0.3)")
    assert rows[3].endswith("s, reward -0.5 (-2 or 0)")


def test_a_learned_machine_keeps_its_distributions_in_strict_json():
    (run,) = rmlang.run(rmlang.loads(paying("1").source.text + "\nlearn jirp { steps = 100 }"))
    for text in CUMULATIVE:
        machine = paying(text).machines["m"]
        given = dataclasses.replace(run, learned=dataclasses.replace(run.learned, machine=machine))
        record, arrays = record_of(given, [])
        read = run_from(json.loads(json.dumps(record, allow_nan=False)), arrays, [])
        assert read.learned.machine.rewards == machine.rewards


@pytest.mark.parametrize("plan", ["true", "false"])
def test_qrm_prefers_the_better_mean(plan):
    (run,) = rmlang.run(
        rmlang.loads(f"""
            environment grid {{ map = "a.@.b"; discount = 0.9 }}
            labels {{ a = at "a"; b = at "b" }}
            machine m {{
              start s; final t
              s -> t on a reward normal(2, 3)
              s -> t on b reward bernoulli(0.1, 10)
            }}
            learn qrm {{ steps = 5000; plan = {plan} }}
        """)
    )
    assert (run.value, run.optimum) == pytest.approx((0.9 * 2, 0.9 * 2))
