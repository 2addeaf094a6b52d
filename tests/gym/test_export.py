"""Specs as Gymnasium environments, and machines on other people's."""

import statistics
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rmlang

EXAMPLES = Path(__file__).parents[2] / "examples"
UP, RIGHT, DOWN, LEFT = range(4)
HALL = '''
environment grid { map = """a@.b"""; horizon = 4 }
labels { a = at "a"; b = at "b" }
machine tour { start out; final done; out -> back on a; back -> done on b reward uniform(1, 3) }
machine idle { start s }
'''
SWING = """
labels { left, right }
machine swing { start a; a -> b on left reward 1; b -> a on right reward 2 }
"""


def sides(observation):
    return {"left": observation[2] > 0.1, "right": observation[2] < -0.1}


def rollout(env, seed, actions):
    env.reset(seed=seed)
    return [env.step(action) for action in actions]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["door", "gems", "harvest", "mining", "shop", "lake", "taxi"])
def test_an_exported_example_passes_gymnasiums_checker(name):
    check_env(rmlang.to_gymnasium(rmlang.load(EXAMPLES / f"{name}.rm"), counterfactuals=True))


def test_the_machine_terminates_and_the_horizon_truncates():
    env = rmlang.to_gymnasium(rmlang.loads(HALL), "tour")
    *_, (_, reward, terminated, truncated, info) = rollout(env, 0, [LEFT, RIGHT, RIGHT, RIGHT])
    assert 1 < reward < 3 and (terminated, truncated) == (True, False)
    assert (info["labels"], info["machine_state"]) == ({"b"}, "done")
    assert [step[2:4] for step in rollout(env, 0, [UP] * 4)] == [(False, False)] * 3 + [
        (False, True)
    ]


def test_a_seed_fixes_the_rewards():
    env = rmlang.to_gymnasium(rmlang.loads(HALL), "tour")
    first, again, other = (rollout(env, n, [LEFT] + [RIGHT] * 3)[-1][1] for n in (1, 1, 2))
    assert first == again != other


def test_a_policy_earns_its_exact_value_in_the_exported_world():
    spec = rmlang.load(EXAMPLES / "office/deliver.rm", set={"slippery": 0.2})
    env, returns = rmlang.to_gymnasium(spec), []
    run = rmlang.run(spec, only="qrm", seeds=1, steps=300_000)[0]
    for seed in range(500):
        (observation, _), memory, earned, weight = env.reset(seed=seed), 0, 0.0, 1.0
        while weight > 1e-4:
            action = run.policy.act(observation["world"], memory)
            observation, reward, terminated, _, info = env.step(action)
            memory, earned = run.policy.remember(memory, info["labels"]), earned + weight * reward
            weight *= env.discount * (not terminated)
        returns.append(earned)
    assert run.value > 0
    assert abs(statistics.fmean(returns) - run.value) < 4 * statistics.stdev(returns) / 500**0.5


def test_rendering_shows_the_agent_and_the_machine():
    env = rmlang.to_gymnasium(rmlang.loads(HALL), "tour", render_mode="ansi")
    rollout(env, 0, [LEFT, RIGHT, RIGHT])
    lines = env.render().splitlines()
    assert (lines[0].replace(" ", ""), lines[-1]) == ("a.@b", "tour: back, after {}")
    assert "@ = agent" in lines[1]


def test_copies_run_side_by_side():
    envs = gymnasium.make_vec(rmlang.to_gymnasium(rmlang.loads(HALL), "tour").spec, 2, "sync")
    envs.reset(seed=0)
    assert envs.step([LEFT, RIGHT])[0]["machine"].tolist() == [1, 0]


@pytest.mark.parametrize(("task", "message"), [(None, "several machines"), ("tuor", "`tour`")])
def test_the_task_must_be_clear(task, message):
    with pytest.raises(rmlang.RmlangError, match=message):
        rmlang.to_gymnasium(rmlang.loads(HALL), task)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_machine_on_a_continuous_environment():
    spec, bare = rmlang.loads(SWING), gymnasium.make("Pendulum-v1")
    env = rmlang.RewardMachineWrapper(
        gymnasium.make("Pendulum-v1"), spec, sides, counterfactuals=True
    )
    check_env(env, skip_render_check=True)
    pushes, state, total = [np.ones(1, np.float32)] * 200, 0, 0
    for step, own in zip(rollout(env, 3, pushes), rollout(bare, 3, pushes), strict=True):
        observation, reward, terminated, truncated, info = step
        assert np.array_equal(observation["world"], own[0])
        assert (info["environment_reward"], terminated, truncated) == own[1:4]
        left, right = sides(own[0]).values()
        expected = [(1, 1) if left else (0, 0), (0, 2) if right else (1, 0)]
        imagined = info["counterfactuals"]
        assert [one.observation["machine"] for one in imagined] == [0, 1]
        assert [(one.next_observation["machine"], one.reward) for one in imagined] == expected
        assert (observation["machine"], reward) == expected[state]
        state, total = observation["machine"], total + reward
    assert total > 3 and truncated


def test_the_observation_space_covers_states_that_the_specs_own_world_never_reaches():
    spec = rmlang.loads(HALL + "machine both { start s; s -> t on a & b }")
    env = rmlang.RewardMachineWrapper(
        gymnasium.make("CartPole-v1"), spec, lambda: {"a", "b"}, task="both"
    )
    ((observation, *_),) = rollout(env, 0, [0])
    assert observation["machine"] == 1 and observation in env.observation_space
