"""What learning adds to the cost of a stepped environment.

A run's calls to its environments are recorded, and then replayed on bare ones. All the rest of the
run's processor time counts as learning: labels, machine, updates, inference and evaluation.
"""

import functools
import time

import gymnasium

import rmlang
from benchmarks.harness import EXAMPLES, Figure
from rmlang.experiment.job import Job
from rmlang.experiment.plugins import load_plugins
from rmlang.experiment.train import train

STEPS, REPEATS = 200_000, 3
DETOUR = "machine detour { start a; final c; a -> b on first; b -> c on second reward 1 }"
CASES = {
    "Taxi with a fickle passenger": (
        "Taxi-v4",
        {"fickle_passenger": True},
        "first = observation // 20 == 12; second = reward == 20",
    ),
    "FrozenLake 8×8, with a label that reads `info`": (
        "FrozenLake8x8-v1",
        {},
        'first = observation == 7 & info("prob") > 0; second = observation == 63',
    ),
    "Blackjack": ("Blackjack-v1", {}, "first = observation[0] < 12; second = observation[0] == 21"),
    "vault.py, whose step is four lines": (
        "Vault-v0",
        {},
        "first = observation[0] == 4; second = observation[1] == 4",
    ),
}


class Recorder(gymnasium.Wrapper):
    def __init__(self, make, tapes):
        super().__init__(make())
        self.episodes = []
        tapes.append(self.episodes)

    def reset(self, *, seed=None, options=None):
        self.episodes.append((seed, []))
        return self.env.reset(seed=seed)

    def step(self, action):
        self.episodes[-1][1].append(action)
        return self.env.step(action)


def run_seconds(make, text):
    spec = rmlang.from_gymnasium(make, None, text, horizon=200)
    (learn,) = spec.learns
    started = time.process_time()
    train(Job(spec, learn, learn.tasks, seed=0))
    return time.process_time() - started


def replay_seconds(make, tapes):
    seconds = 0.0
    for episodes in tapes:
        env = make()
        reset, step, started = env.reset, env.step, time.process_time()
        for seed, actions in episodes:
            reset(seed=seed)
            for action in actions:
                step(action)
        seconds += time.process_time() - started
    return seconds


def figure(name, algorithm):
    identifier, options, labels = CASES[name]
    text = f"labels {{ {labels} }}\n{DETOUR}\nlearn {algorithm} {{ steps = {STEPS} }}"
    tapes = []

    def make():
        return gymnasium.make(identifier, **options).unwrapped

    run_seconds(functools.partial(Recorder, make, tapes), text)
    pairs = [(run_seconds(make, text), replay_seconds(make, tapes)) for _ in range(REPEATS)]
    whole, own = map(min, zip(*pairs, strict=True))
    steps = sum(len(actions) for episodes in tapes for _, actions in episodes)
    added = whole - own
    return Figure(
        f"`{algorithm}` on {name}: time added, over the environment's own",
        f"{added / own:.2f} ({1e6 * added / steps:.1f} µs a step, over {1e6 * own / steps:.1f})",
        "at most 1",
        added <= own,
    )


def measure() -> list[Figure]:
    load_plugins([str(EXAMPLES / "vault.py")])
    return [figure(name, algorithm) for name in CASES for algorithm in ("qrm", "jirp")]
