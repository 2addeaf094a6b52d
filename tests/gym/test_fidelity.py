"""An environment behaves inside rmlang as it does on its own."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

import rmlang

TASK = "labels { a }\nmachine m = regex { .* a }\n"
QRM = "learn qrm { steps = 3000 }"


def lake(**options):
    return gymnasium.make("FrozenLake-v1", is_slippery=False, **options)


class FinedForTime(gymnasium.Wrapper):
    def step(self, action):
        seen, reward, terminated, truncated, info = self.env.step(action)
        return seen, -100 if truncated else reward, terminated, truncated, info


class HalfSpeed(gymnasium.Wrapper):
    def reset(self, **arguments):
        self.waited = False
        return self.env.reset(**arguments)

    def step(self, action):
        self.waited = not self.waited
        return (self.unwrapped.s, 0, False, False, {}) if self.waited else self.env.step(action)


def idle_episode(env):
    """Its length, and the environment's own last reward."""
    env.reset(seed=0)
    for steps in range(1, 10_000):
        _, reward, terminated, truncated, info = env.step(0)
        if terminated or truncated:
            return steps, info.get("environment_reward", reward)
    return None


@pytest.mark.parametrize(
    "make",
    [
        lambda: wrappers.RepeatAction(gymnasium.make("Taxi-v4"), 4),
        lambda: FinedForTime(lake()),
        lambda: HalfSpeed(lake()),
        lambda: wrappers.TimeLimit(wrappers.RepeatAction(lake(), 2), 30),
        lambda: wrappers.TimeLimit(wrappers.RepeatAction(lake(), 2), 70),
        lambda: wrappers.TransformReward(lake(), abs),
    ],
)
def test_a_time_limit_inside_wrappers_stays(make):
    spec = rmlang.from_gymnasium(make, lambda seen: None, TASK)
    assert spec.mdp is None
    assert idle_episode(rmlang.to_gymnasium(spec)) == idle_episode(make())


def test_the_horizon_counts_the_agents_steps_and_says_when_it_cannot_lift_a_limit(caplog):
    def exported(env, horizon):
        spec = rmlang.from_gymnasium(env, lambda seen: {"a": seen == 15}, TASK, horizon=horizon)
        return rmlang.to_gymnasium(spec)

    assert idle_episode(exported(wrappers.RepeatAction(lake(), 4), 10))[0] == 10
    assert idle_episode(exported(lake(), 300))[0] == 300
    assert not caplog.text
    wrapped = exported(wrappers.TransformReward(lake(), abs), 300)
    assert idle_episode(wrapped)[0] == wrapped.horizon == 100
    assert "TimeLimit of 100 steps" in caplog.text


class Line(gymnasium.Env):
    """Five cells from -2, walked from the middle."""

    observation_space, action_space = spaces.Discrete(5, start=-2), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return self.observe(), {}

    def step(self, action):
        self.cell = self.moved(self.cell, action)
        return self.observe(), self.pay(), False, False, {}

    def moved(self, cell, action):
        return max(-2, min(2, cell + 2 * action - 1))

    def observe(self):
        return self.cell

    def pay(self):
        return 0


class ModelledLine(Line):
    metadata = {"exact_model": True}  # noqa: RUF012

    def __init__(self):
        self.initial_state_distrib = [0, 0, 1, 0, 0]
        self.P = {
            cell: {action: [(1, self.moved(cell, action), self.pay(), False)] for action in (0, 1)}
            for cell in range(-2, 3)
        }


class ArrayLine(Line):
    observation_space = spaces.MultiDiscrete([5, 1], start=[-2, 7])

    def observe(self):
        return np.array([self.cell, 7])


class TwoScores(ModelledLine):
    metadata = {"exact_model": True}  # noqa: RUF012

    def pay(self):
        return np.array([1, -1])


def at_the_left(seen):
    return {"a": np.ravel(seen)[0] == -2}


@pytest.mark.parametrize("kind", [Line, ModelledLine, ArrayLine, TwoScores])
def test_observations_from_a_start_and_rewards_that_nothing_reads(kind):
    spec = rmlang.from_gymnasium(kind, at_the_left, TASK + QRM, horizon=20)
    assert (spec.mdp is not None) == (kind is ModelledLine)
    (run,) = rmlang.run(spec)
    assert run.value == pytest.approx(0.95)
    env, state_of = rmlang.to_gymnasium(spec), rmlang.state_numbers(spec)
    observation, _ = env.reset(seed=0)
    for expected in 0, 1:
        observation, reward, *_ = env.step(run.policy.act(state_of(observation["world"]), 0))
        assert reward == expected and observation in env.observation_space


def test_a_labelling_function_and_info_get_a_vector_reward_whole():
    env = rmlang.RewardMachineWrapper(
        TwoScores(), rmlang.loads(TASK), lambda reward: {"a": reward[1] < 0}
    )
    env.reset(seed=0)
    _, reward, terminated, _, info = env.step(0)
    assert (reward, terminated, info["environment_reward"].tolist()) == (1, True, [1, -1])


@pytest.mark.parametrize(
    ("label", "task", "message"),
    [
        ("observation == -2", "m", None),
        ("reward > 0", "m", "label `a` reads `reward`"),
        ("observation == -2", "environment", "needs rewards that are numbers"),
    ],
)
def test_a_vector_reward_is_an_error_only_where_a_number_is_needed(label, task, message):
    text = TASK.replace("{ a }", f"{{ a = {label} }}", 1)
    text += f"learn jirp {{ task = {task}; steps = 500 }}"
    spec = rmlang.from_gymnasium(TwoScores, None, text, horizon=20)
    try:
        problems = "".join(one.message for one in rmlang.run(spec).errors)
    except rmlang.RmlangError as failure:
        problems = str(failure)
    assert message in problems if message else not problems


def test_a_vector_of_copies_has_the_info_of_each():
    env = gymnasium.make("FrozenLake-v1", reward_schedule=(1, -1, -0.25))
    spec = rmlang.from_gymnasium(env, lambda seen: {"a": seen == 15}, TASK)
    copies = gymnasium.make_vec(rmlang.to_gymnasium(spec).spec, 3)
    copies.reset(seed=0)
    seen = {"environment_reward": set(), "prob": set()}
    for actions in np.random.default_rng(0).integers(4, size=(200, 3)):
        info = copies.step(actions)[-1]
        for key in seen.keys() & info.keys():
            seen[key] |= set(info[key][info[f"_{key}"]].round(3))
    assert seen["environment_reward"] - {1} == {-1, -0.25}
    assert seen["prob"] == {1, 0.333}


@pytest.mark.parametrize("name", ["pick up", "a,b", "=1+1"])
def test_a_saved_label_reads_back(name, tmp_path):
    text = "learn jirp { task = environment; steps = 3000 }"
    spec = rmlang.from_gymnasium(lake(), lambda seen: {name: seen == 15}, text)
    rmlang.run(spec, out=tmp_path / "out", save_traces=True)
    (traces,) = tmp_path.glob("out/runs/*/traces.csv")
    assert rmlang.infer(traces).machine.alphabet.labels == (name,)


@pytest.mark.parametrize("name", ['say "hi"', "two\nlines"])
def test_a_label_that_cannot_be_saved_is_refused_where_it_appears(name):
    with pytest.raises(rmlang.RmlangError, match="cannot name a label"):
        rmlang.from_gymnasium(lake(), lambda seen: name, "learn jirp { task = environment }")
