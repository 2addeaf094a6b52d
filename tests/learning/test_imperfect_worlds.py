from itertools import product

import gymnasium
import pytest

import rmlang
from benchmarks import tasks
from tests.plugin_helpers import EXAMPLES, LINE


def run(text, learn, **options):
    spec = rmlang.loads(f"{text}\nlearn {learn}", name=str(EXAMPLES / "test.rm"))
    return rmlang.run(spec, **options)


def test_srmi_tells_three_prices_apart_under_normal_noise():
    (one,) = rmlang.run(EXAMPLES / "market.rm", steps=60_000)
    assert one.solved_at < 30_000 and one.learned.equivalent
    assert one.learned.source.count("->") == 9 and one.learned.is_noisy


def test_bounded_noise_gives_the_edges_that_a_person_would_write():
    (one,) = run('import "harvest.rm"', "srmi { noise = 0.4 }", steps=30_000)
    assert one.learned.equivalent and one.learned.source.count("->") <= 10


@pytest.mark.parametrize(
    ("algorithm", "reward"),
    [
        *product(["srmi", "advisorl", "active"], ["bernoulli(0.5, 2)", "normal(1, 0.2)"]),
        ("averaging", "normal(1, 0.2)"),  # It cannot see a reward that is no larger than its noise.
    ],
)
def test_noise_is_worked_out(algorithm, reward):
    (one,) = run(LINE.replace("reward 1", f"reward {reward}"), f"{algorithm} {{}}", steps=8000)
    assert one.failure is None and one.solved_at is not None
    assert one.learned.machine.live_states == 2
    assert one.learned.machine.means.max() == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(("algorithm", "seed"), [("jirp", 0), ("active", 2), ("srmi", 1)])
def test_idle_labels_are_left_out(algorithm, seed):
    (one,) = run(tasks.mixed(seed, idle=20), f"{algorithm} {{}}", steps=30_000)
    assert one.solved_at and one.learned.equivalent and "idle" not in one.learned.source


def test_jirp_is_not_lost_among_many_labels():
    task = tasks.craft(1, 13, kinds=20) + tasks.sequence(1, "abcde", 4)
    (one,) = run(task, "jirp {}", steps=30_000)
    assert one.solved_at and len(one.events) < 15


def test_a_deadline_is_learned():
    (one,) = run(tasks.mixed(3, idle=0), "jirp {}", steps=50_000)
    assert one.learned.equivalent and one.learned.machine.live_states > 9


class Corridor(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(4), gymnasium.spaces.Discrete(2)

    def __init__(self, pay):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.time = 0
        return 0, {}

    def step(self, action):
        self.x, self.time = max(0, self.x + (1 if action else -1)), self.time + 1
        return self.x, (self.x == 3) * self.pay(self), self.x == 3, False, {}


@pytest.mark.parametrize("seed", range(4))
def test_timed_rewards_are_named_and_srmi_takes_them(seed):
    text = """labels { there }
        defaults { task = environment; steps = 3000 }
        learn jirp {}; learn srmi {}"""
    env = Corridor(lambda env: 1 - env.time / 500)
    spec = rmlang.from_gymnasium(
        env, lambda observation: {"there": observation == 3}, text, horizon=30
    )
    exact, noisy = rmlang.run(spec, seed=seed)
    assert "look timed" in exact.failure.message and "srmi" in exact.failure.help
    assert exact.steps < 1500 and noisy.failure is None
    assert noisy.value == pytest.approx(0.994 * 0.95**2)


@pytest.mark.parametrize("algorithm", ["srmi", "averaging"])
@pytest.mark.parametrize(
    ("cost", "mean"), [("bernoulli(0.05, -0.2)", -0.01), ("normal(-0.1, 0.1)", -0.1)]
)
def test_a_noisy_cost_on_every_step_is_learned(algorithm, cost, mean):
    text = LINE.replace(
        "reward 1 }", f"reward 3; s -> s on !a reward {cost}; t -> t on !b reward {cost} }}"
    )
    (one,) = run(text, f"{algorithm} {{}}", steps=30_000)
    assert one.solved_at is not None and one.learned.machine.live_states == 2
    assert algorithm == "averaging" or one.learned.machine.step(0, None)[1] == pytest.approx(
        mean, rel=0.2
    )


def test_a_broken_bound_splits_a_state_at_once():
    runs = rmlang.run(EXAMPLES / "mining.rm", set={"spread": 1.5}, seeds=3, steps=6000)
    assert all(one.solved_at and one.learned.equivalent for one in runs)
