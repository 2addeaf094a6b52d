"""Ordinary slips in Python get a message that names the cause."""

from pathlib import Path

import gymnasium
import pytest

import rmlang
from rmlang import RmlangError

EXAMPLES = Path(__file__).parents[2] / "examples"
DOOR, LAKE = EXAMPLES / "door.rm", EXAMPLES / "lake.rm"
OWN = "learn jirp { task = environment; steps = 100 }"


class OldStep(gymnasium.Env):
    observation_space = gymnasium.spaces.MultiDiscrete([2, 2])
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return (0, 1), {}

    def step(self, action):
        return (0, 1), 0, False, {}


class NoInfo(OldStep):
    def reset(self, *, seed=None, options=None):
        return 0, 1


class NoSeed(OldStep):
    def reset(self):
        return 0, 1


def started():
    env = rmlang.to_gymnasium(DOOR)
    env.reset()
    return env


def test_a_path_serves_for_a_spec():
    assert rmlang.check(str(DOOR)).machines.keys() == {"loot"}
    assert started().step(1)[0]["machine"] == 0
    assert rmlang.state_numbers(LAKE)(0) == 0
    wrapped = rmlang.RewardMachineWrapper(gymnasium.make("FrozenLake-v1"), LAKE)
    assert gymnasium.make(wrapped.spec).reset(seed=0)[0] == {"world": 0, "machine": 0}


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: rmlang.check(None), "expected a spec or the path"),
        (lambda: rmlang.run(DOOR.read_text()), "rmlang.loads"),
        (lambda: rmlang.loads(DOOR), "rmlang.load reads a file"),
        (lambda: rmlang.run(DOOR, seeds=[1, 2]), "how many seeds"),
        (lambda: rmlang.run(DOOR, seed=10**30), "at most 9,007,199,254,740,991"),
        (lambda: rmlang.run(DOOR, jobs="2"), "`jobs` must be a whole number"),
        (lambda: rmlang.run(DOOR, set="a=1"), "`set` must be a dict"),
        (lambda: rmlang.run(DOOR, sweep=[0.1]), "`sweep` must be a dict"),
        (lambda: rmlang.run(DOOR, sweep={"discount": [0.9]}), "declare `const"),
        (lambda: rmlang.run(DOOR, sweep={"horizon": [9]}), "declare a `const`"),
        (lambda: rmlang.run(DOOR, sweep={"seed": [1, 2]}), "--seeds"),
        (lambda: started().step("up"), "0 to 4, for up, right"),
        (lambda: started().step(1.7), "no action 1.7"),
        (lambda: rmlang.state_numbers(LAKE)((0, {})), "not an observation"),
        (lambda: rmlang.from_gymnasium("Taxi-v4", None, OWN), r'gymnasium.make\("Taxi-v4"\)'),
        (lambda: rmlang.RewardMachineWrapper("Taxi-v4", LAKE), "gymnasium.make"),
        (lambda: rmlang.RewardMachineWrapper(OldStep(), DOOR, {"key"}), "a labelling function"),
        (
            lambda: rmlang.RewardMachineWrapper(OldStep(), rmlang.load(DOOR).machines["loot"], str),
            'task="loot"',
        ),
    ],
)
def test_a_slip_is_explained(slip, message):
    with pytest.raises(RmlangError, match=message):
        slip()


@pytest.mark.parametrize("kind", [OldStep, NoInfo, NoSeed])
def test_the_old_gym_api_is_named(kind):
    with pytest.raises(RmlangError, match="old Gym API"):
        rmlang.run(rmlang.from_gymnasium(kind(), None, OWN))
    wrapped = rmlang.RewardMachineWrapper(kind(), DOOR, lambda observation: None)
    with pytest.raises(RmlangError, match="old Gym API"):
        wrapped.reset()
        wrapped.step(0)


@pytest.mark.parametrize(
    ("env", "text", "settings", "marked"),
    [
        ("Pendulum-v1", OWN, {}, None),
        ("FrozenLake-v1", OWN, {"discount": 2}, None),
        ("FrozenLake-v1", "labels { a, b }; machine m { start s; s -> s on cc }", {}, "cc"),
    ],
)
def test_errors_point_only_at_what_the_user_wrote(env, text, settings, marked):
    with pytest.raises(RmlangError) as caught:
        rmlang.from_gymnasium(gymnasium.make(env), lambda observation: None, text, **settings)
    span = caught.value.diagnostics[0].span
    assert (span and (span.source.text, span.text)) == (marked and (text, marked))
    assert "python/" not in str(caught.value)
