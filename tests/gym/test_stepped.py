"""Environments without a model, from a spec and from Python."""

import subprocess
import sys

import cloudpickle
import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import rmlang
from rmlang.gym.stepped import worlds_for
from rmlang.model.sample import End

LEFT, RIGHT = 0, 1
TOUR = """
labels { west, east }
machine tour { start out; final done; out -> back on west; back -> done on east reward 1 }
"""
OWN = "learn jirp { task = environment; steps = 5_000 }"


class Corridor(gymnasium.Env):
    """Seven cells. Reaching the east end after the west end pays 1 and ends the episode."""

    observation_space, action_space = spaces.Discrete(7), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell, self.been_west = 3, False
        return self.observe(), {}

    def step(self, action):
        self.cell = min(max(self.cell + 2 * action - 1, 0), 6)
        self.been_west |= self.cell == 0
        done = self.been_west and self.cell == 6
        return self.observe(), float(done), done, False, {"cell": self.cell}

    def observe(self):
        return self.cell


class Sprawling(Corridor):
    """A space too large to number beforehand, in one array that it keeps changing."""

    observation_space = spaces.Dict({"at": spaces.Box(-(10**6), 10**6, (2,), np.int64)})

    def __init__(self):
        self.array = np.zeros(2, np.int64)

    def observe(self):
        self.array[:] = self.cell, -1000 * self.cell
        return {"at": self.array}


def ends(observation):
    return {"west": observation == 0, "east": observation == 6}


def corridor(text, label=ends, env=Corridor, **settings):
    return rmlang.from_gymnasium(env, label, text, **{"horizon": 50, **settings})


def play(world, actions):
    world.reset()
    return [world.step(action) for action in actions]


@pytest.mark.parametrize("algorithm", ["jirp", "active"])
def test_the_machine_behind_an_environments_own_rewards_is_recovered(algorithm):
    (run,) = rmlang.run(corridor(OWN.replace("jirp", algorithm), env=Corridor()))
    assert run.sampled and run.optimum is None
    assert run.value == pytest.approx(0.95**8)
    machine = run.learned.machine
    assert machine.live_states == 2
    steps = machine.run([{"east"}, {"west"}, set(), {"east"}])
    assert [(paid.mean, end) for _, paid, end in steps] == [(0, False)] * 3 + [(1, True)]


@pytest.mark.parametrize(
    "learn",
    [
        "qlearning {}",
        "qrm {}",
        "jirp {}",
        "srmi { noise = 0.1 }",
        "advisorl {}",
        "averaging { noise = 0.1 }",
    ],
)
def test_every_algorithm_solves_a_machine_of_the_spec(learn):
    text = f"{TOUR}advice order = regex {{ .* west .* east }}\nlearn {learn}"
    (run,) = rmlang.run(corridor(text), steps=15_000)
    assert run.value == pytest.approx(0.95**8)


def test_a_stored_policy_plays_the_environment():
    spec = corridor(f"{TOUR}learn qrm {{ steps = 3000 }}")
    (run,) = rmlang.run(spec)
    state_of, env, memory, done, steps = rmlang.state_numbers(spec), Corridor(), 0, False, 0
    observation, _ = env.reset()
    while not done and steps < 50:
        observation, _, done, _, _ = env.step(run.policy.act(state_of(observation), memory))
        memory = run.policy.remember(memory, [k for k, on in ends(observation).items() if on])
        steps += 1
    assert steps == 9


def test_an_ending_is_the_machines_once_that_step_has_been_survived():
    world, _ = worlds_for(corridor(OWN), ["environment"], 0)
    tour = [LEFT] * 3 + [RIGHT] * 6
    assert play(world, tour)[-1][3] == End.WORLD
    assert play(world, [RIGHT] * 3)[-1][3] == End.NONE
    assert play(world, tour)[-1][3] == End.MACHINE


def test_tasks_take_turns_and_their_rewards_are_drawn():
    machines = [
        f"machine m{n} {{ start s; s -> s otherwise reward uniform({n}, {n + 1}) }}" for n in (0, 5)
    ]
    world, trials = worlds_for(corridor("\n".join(machines)), ["m0", "m5"], 0)
    paid = [play(one, [LEFT])[0][2] for one in (world, world, world, *trials)]
    assert [int(reward) for reward in paid] == [0, 5, 0, 0, 5]
    assert len({reward % 1 for reward in paid}) == 5


def test_trials_give_out_no_numbers_in_a_large_space():
    def label(before, action, after):
        return "moved" if before["at"][0] != after["at"][0] else None

    spec = corridor(OWN, label, Sprawling)
    world, (trial,) = worlds_for(spec, ["environment"], 0)
    assert play(trial, [LEFT])[0][0] > 10**9
    steps = play(world, [RIGHT] * 4)
    assert [(state, bool(letter)) for state, letter, *_ in steps] == [
        (1, 1),
        (2, 1),
        (3, 1),
        (3, 0),
    ]
    assert play(trial, [RIGHT])[0][0] == 1
    with pytest.raises(rmlang.RmlangError, match="as it meets them"):
        rmlang.state_numbers(spec)


def test_a_seed_fixes_the_run():
    spec = rmlang.loads(
        'environment gymnasium { id = "Blackjack-v1" }\n'
        "learn qlearning { task = environment; memory = none; steps = 500 }"
    )
    first, again, other = (rmlang.run(spec, seed=seed)[0].curve for seed in (1, 1, 2))
    assert first == again != other


def test_the_horizon_replaces_an_outer_time_limit():
    env = gymnasium.wrappers.TimeLimit(gymnasium.Wrapper(Corridor()), 2)
    assert worlds_for(corridor(OWN, env=env, horizon=None), ["environment"], 0)[0].horizon == 2
    world, _ = worlds_for(corridor(OWN, env=env), ["environment"], 0)
    play(world, [RIGHT] * 5)
    assert (world.horizon, world.truncated) == (50, False)


@pytest.mark.parametrize(
    "label",
    [
        lambda observation: "west" if observation == 0 else "",
        lambda before, action, after: ["west"] * (before == 1 and action == LEFT),
        lambda info: {"west": info["cell"] == 0},
        lambda _, *, env, reward: {"west"} if env.unwrapped.cell == reward else None,
    ],
)
def test_a_labelling_function_gets_what_it_asks_for(label):
    world, _ = worlds_for(corridor(TOUR, label), ["tour"], 0)
    assert [set(step[1]) for step in play(world, [LEFT] * 3)] == [set(), set(), {"west"}]


def test_labels_that_read_the_environment_are_not_cached():
    world, _ = worlds_for(corridor(OWN, lambda env: {"been": env.been_west}), ["environment"], 0)
    assert play(world, [LEFT])[0][1] == set()
    assert play(world, [LEFT] * 3 + [RIGHT] * 3 + [LEFT])[-1][1] == {"been"}


def test_a_labelling_function_may_not_read_the_original_environment():
    env = Corridor()
    with pytest.raises(rmlang.RmlangError, match="copies that are stepped"):
        corridor(OWN, lambda observation: {"west": env.cell == 0}, env)


def test_a_factory_that_returns_one_object_does_not_share_it():
    env = Corridor()
    world, (trial,) = worlds_for(corridor(OWN, env=lambda: env), ["environment"], 0)
    world.reset()
    play(trial, [RIGHT] * 3)
    assert world.step(LEFT)[0] == 2


class Broken(Corridor):
    def __init__(self, answer):
        self.answer = answer

    def step(self, action):
        return self.answer()


@pytest.mark.parametrize(
    ("label", "env", "message"),
    [
        (lambda o: 1 / 0, Corridor, "labelling function failed on 2: ZeroDivisionError"),
        (lambda o: True, Corridor, "returned True, not labels"),
        (lambda o: "wset", Corridor, "did you mean `west`"),
        (lambda o, a: None, Corridor, r"cannot tell what the labelling function means by \(o, a\)"),
        (lambda o: {"west", "east"}, Corridor, r"\{east, west\}"),
        (ends, lambda: Broken(lambda: [][0]), r"(?s)failed on action 0 at 3.*test_stepped.py:\d+"),
        (ends, lambda: Broken(lambda: (9, 0, False, False, {})), "observation 9 is outside"),
        (ends, lambda: Broken(lambda: (0.5, 0, False, False, {})), "observation 0.5 is outside"),
        (ends, lambda: Broken(lambda: (2, np.nan, False, False, {})), "a reward of nan"),
        (ends, lambda: 7, "expected a gymnasium.Env"),
    ],
)
def test_faults_in_a_users_code_are_explained(label, env, message):
    text = "labels { west, east }\nmachine fork { start s; s -> a on west; s -> b on east }"
    with pytest.raises(rmlang.RmlangError, match=message):
        play(worlds_for(corridor(text, label, env), ["fork"], 0)[0], [LEFT])


def test_a_bound_spec_is_swept_and_saved(tmp_path):
    (tmp_path / "task.rm").write_text("const prize = 1" + TOUR.replace("reward 1", "reward prize"))
    (tmp_path / "main.rm").write_text('import "task.rm"\nlearn qrm { steps = 3000 }')
    runs = rmlang.run(
        corridor(tmp_path / "main.rm"), sweep={"prize": [1, 3]}, out=tmp_path / "out", jobs=1
    )
    assert [run.value for run in runs] == pytest.approx([0.95**8, 3 * 0.95**8])


def test_an_environment_registered_here_reaches_another_process():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    spec = corridor(OWN, lambda observation, info: f"at{observation}", lake)
    program = (
        "import pickle, sys; from rmlang.gym.stepped import worlds_for;"
        "world, _ = worlds_for(pickle.load(sys.stdin.buffer), ['environment'], 0);"
        "world.reset(); print(*world.step(1)[1])"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], input=cloudpickle.dumps(spec), capture_output=True
    )
    assert done.stdout.strip() == b"at4", done.stderr


class Impatient(Corridor):
    """Truncates by itself, sooner than any horizon, and must then be reset."""

    def reset(self, *, seed=None, options=None):
        self.steps_left = 12
        return super().reset(seed=seed)

    def step(self, action):
        assert self.steps_left, "stepped after a truncation"
        self.steps_left -= 1
        observation, reward, terminated, _, info = super().step(action)
        return observation, reward, terminated, not self.steps_left, info


def test_a_truncation_cuts_the_episode_and_is_no_end():
    (run,) = rmlang.run(corridor(OWN, env=Impatient), save_traces=True)
    assert run.value == pytest.approx(0.95**8)
    assert run.learned.machine.live_states == 2
    traces = run.traces
    assert np.diff(traces.offsets).max() == 12
    assert np.array_equal(traces.ends != End.NONE, traces.rewards[traces.offsets[1:] - 1] > 0)


def test_tasks_keep_their_turns_through_truncations():
    dash = "machine dash { start s; final done; s -> done on east reward 1 }"
    runs = rmlang.run(
        corridor(f"{TOUR}{dash}\nlearn qrm {{ task = all }}", env=Impatient), steps=4000
    )
    assert [run.value for run in runs] == pytest.approx([0.95**8, 0.95**2])
