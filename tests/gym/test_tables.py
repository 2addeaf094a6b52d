"""Published models: lowered where they are true, and only there."""

import json
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import rmlang

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def spec_of(identifier, options="", rest=""):
    return rmlang.loads(f'environment gymnasium {{ id = "{identifier}"; {options} }}\n{rest}')


def best_own_return(env, discount):
    values = dict.fromkeys(env.P, 0.0)
    for _ in range(400):
        for state, actions in env.P.items():
            values[state] = max(
                sum(p * (r + discount * values[after] * (not end)) for p, after, r, end in listed)
                for listed in actions.values()
            )
    return env.initial_state_distrib @ list(values.values())


def test_lake_has_the_known_optimum_and_both_learners_reach_it():
    known = json.loads((ROOT / "tests/expected.json").read_text())
    (lake,) = (one for one in known if one["spec"] == "lake.rm")
    spec = rmlang.load(EXAMPLES / "lake.rm")
    assert spec.mdp.states == lake["states"]
    runs = rmlang.run(spec, jobs=1)
    assert [run.algorithm for run in runs] == ["qrm", "jirp"]
    for run in runs:
        assert run.value == pytest.approx(lake["optimum"]["detour"]) == run.optimum


@pytest.mark.parametrize("name", ["slippery_lake.rm", "taxi.rm"])
def test_every_learner_solves_the_example(name):
    assert all(run.solved_at is not None for run in rmlang.run(EXAMPLES / name, jobs=1))


@pytest.mark.parametrize("identifier", ["FrozenLake-v1", "CliffWalkingSlippery-v1"])
def test_own_rewards_have_the_optimum_of_the_environments_own_table(identifier):
    learn = "learn qlearning { task = environment; memory = none }"
    spec = spec_of(identifier, "horizon = 5000", learn)
    (run,) = rmlang.run(spec, steps=100)
    assert run.optimum == pytest.approx(best_own_return(gymnasium.make(identifier).unwrapped, 0.95))


def test_tables_agree_with_stepping_a_rainy_taxi():
    spec = spec_of(
        "Taxi-v4", "option is_rainy = true", "labels { moved = observation != old(observation) }"
    )
    mdp, state_of = spec.mdp, rmlang.state_numbers(spec)
    assert mdp.states == 404  # The figure in Gymnasium's documentation.
    env, random = gymnasium.make("Taxi-v4", is_rainy=True).unwrapped, np.random.default_rng(0)
    before, _ = env.reset(seed=0)
    chances = Counter()
    for action in random.integers(6, size=5000).tolist():
        after, reward, ended, _, _ = env.step(action)
        outcomes = mdp.outcomes(state_of(before), action)
        (outcome,) = (one for one in outcomes if mdp.successor[one] == state_of(after))
        assert (mdp.reward[outcome], mdp.ends[outcome]) == (reward, ended)
        assert ("moved" in mdp.alphabet.letters[mdp.letter[outcome]]) == (before != after)
        chances[round(mdp.probability[outcome], 6)] += 1
        before = env.reset()[0] if ended else after
    assert chances[0.8] / (chances[0.8] + chances[0.1] + chances[0.2]) == pytest.approx(
        0.8, abs=0.04
    )


def test_the_horizon_defaults_to_the_registered_limit():
    assert spec_of("FrozenLake8x8-v1").mdp.horizon == 200
    assert spec_of("FrozenLake8x8-v1", "horizon = 900").mdp.horizon == 900


def test_an_option_or_info_takes_the_model_away():
    assert spec_of("Taxi-v4", "option fickle_passenger = true").mdp is None
    assert spec_of("FrozenLake-v1", rest='labels { sure = info("prob") == 1 }').mdp is None


class Tired(FrozenLakeEnv):
    def step(self, action):
        return super().step(0)


class Vouched(FrozenLakeEnv):
    metadata = FrozenLakeEnv.metadata | {"exact_model": True}

    def step(self, action):
        return super().step(action)


class Heir(Vouched):
    def step(self, action):
        return super().step(0)


@pytest.mark.parametrize(
    ("make", "believed"),
    [
        (lambda: gymnasium.make("FrozenLake-v1"), True),
        (lambda: gymnasium.wrappers.TransformReward(FrozenLakeEnv(), abs), False),
        (Tired, False),
        (Vouched, True),
        (Heir, False),
    ],
)
def test_a_table_alone_is_not_believed(make, believed):
    assert (rmlang.from_gymnasium(make, None, "").mdp is not None) == believed


@pytest.mark.parametrize(
    ("identifier", "options", "message"),
    [
        ("FrozenLak-v1", "", "did you mean `FrozenLake-v1`"),
        ("os:Thing-v0", "", "cannot name a module"),
        ("FrozenLake-v1", "option is_slipery = true", "did you mean `is_slippery`"),
        ("FrozenLake-v1", 'option is_slippery = "false"', "without quotes"),
        ("FrozenLake-v1", 'option map_name = "5x5"', "KeyError: '5x5'"),
        ("FrozenLake-v1", "option map_name = none", "no seed fixes"),
        ("FrozenLake-v1", "option success_rate = 2", "not a distribution"),
        ("CartPole-v1", "", "observations that tabular learning cannot number"),
        ("Pendulum-v1", "", "actions that tabular learning cannot number"),
    ],
)
def test_a_bad_declaration_is_explained(identifier, options, message):
    with pytest.raises(rmlang.RmlangError, match=message) as caught:
        spec_of(identifier, options)
    assert caught.value.diagnostics[0].span.line == 1
