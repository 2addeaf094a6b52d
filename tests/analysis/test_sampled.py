"""Values that are estimated from episodes."""

import re

import gymnasium
import pytest

import rmlang

OWN = "learn qlearning { task = environment; memory = none }"


class Coin(gymnasium.Env):
    """Each episode is one toss, which pays 1 on heads."""

    observation_space = action_space = gymnasium.spaces.Discrete(1)
    tosses = 0

    def __init__(self, heads):
        self.heads = heads

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        Coin.tosses += 1
        return 0, float(self.np_random.random() < self.heads), True, False, {}


def test_a_sampled_value_keeps_and_shows_its_standard_error(tmp_path):
    rmlang.run(rmlang.from_gymnasium(Coin(0.3), None, OWN), steps=500, out=tmp_path)
    (run,) = results = rmlang.open_run(tmp_path)
    assert run.standard_error == pytest.approx((0.3 * 0.7 / 10_000) ** 0.5, rel=0.05)
    assert abs(run.value - 0.3) < 4 * run.standard_error
    assert re.search(r"~0\.\d{3} ± 0\.005", str(results))


def test_effort_is_a_share_of_the_run_and_ends_where_episodes_repeat():
    def trials(heads):
        Coin.tosses = 0
        (run,) = rmlang.run(rmlang.from_gymnasium(Coin(heads), None, OWN), steps=100_000)
        return run, Coin.tosses - run.steps

    noisy, tosses = trials(0.5)
    assert 18_000 < tosses < 22_000
    assert len(noisy.curve) >= 10
    sure, tosses = trials(1)
    assert (sure.value, sure.standard_error) == (1, 0)
    assert tosses < 6_500
