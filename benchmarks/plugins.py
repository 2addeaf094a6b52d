"""What a user's algorithm pays: for a step of its environment, and for being scored exactly."""

import random
import statistics
import time
from collections.abc import Iterator

import gymnasium

import rmlang
from benchmarks.harness import Figure
from benchmarks.trials import example, runs
from rmlang.learning.engine.schedule import Schedule

_STEPS, _REPEATS = 200_000, 5


def _step_seconds(env: gymnasium.Env, actions: int) -> float:
    """With the resets that random actions need."""
    chosen = random.Random(0).choices(range(actions), k=_STEPS)
    env.reset(seed=0)
    started = time.process_time()
    for action in chosen:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return (time.process_time() - started) / _STEPS


class _Idle:
    def policy(self):
        return self

    def act(self, state, memory):
        return 0

    def remember(self, memory, labels):
        return 0


@rmlang.algorithm("stepping")
class Stepping(_Idle):
    seconds = 0.0

    def __init__(self, problem):
        self.actions = problem.actions

    def train(self, env):
        Stepping.seconds = _step_seconds(env, self.actions)


@rmlang.algorithm("plain_q", sees_machine=True)
class PlainQ:
    """Lists and the `random` module: the fastest plain Python, and so the hardest case."""

    def __init__(self, problem):
        self.problem, memories = problem, len(problem.machine.states)
        self.q = [[[1.0] * problem.actions for _ in range(memories)] for _ in range(problem.states)]

    def train(self, env):
        problem, q = self.problem, self.q
        while True:
            (state, _), memory, over = env.reset(), 0, False
            while not over:
                explores = random.random() < 0.1
                action = random.randrange(problem.actions) if explores else self.act(state, memory)
                after, reward, terminated, truncated, info = env.step(action)
                later = self.remember(memory, info["labels"])
                target = reward if terminated else reward + problem.discount * max(q[after][later])
                q[state][memory][action] += 0.2 * (target - q[state][memory][action])
                state, memory, over = after, later, terminated or truncated

    def policy(self):
        return self

    def act(self, state, memory):
        values = self.q[state][memory]
        return values.index(max(values))

    def remember(self, memory, labels):
        return self.problem.machine.step(memory, labels)[0]


def measure() -> list[Figure]:
    return [*_steps(), *_scoring()]


def _steps() -> Iterator[Figure]:
    """Ours includes the evaluations that fall within it."""
    lake = min(_step_seconds(gymnasium.make("FrozenLake-v1").unwrapped, 4) for _ in range(_REPEATS))
    yield Figure("A step of FrozenLake, without wrappers", f"{lake * 1e6:.2f} µs")
    for what, spec in [
        ("Office deliver with slip", example("office/deliver.rm", slippery=0.1)),
        ("mining, whose rewards are noisy", example("mining.rm")),
        ("FrozenLake's model", example("lake.rm")),
    ]:
        times = []
        for _ in range(_REPEATS):
            runs(spec, "stepping", [0], steps=_STEPS)
            times.append(Stepping.seconds)
        yield Figure(f"A step, {what}", f"{min(times) * 1e6:.2f} µs", "no more", min(times) <= lake)


def _scoring() -> Iterator[Figure]:
    for what, slip in ("Office deliver", 0), ("Office deliver with slip", 0.1):
        spec = example("office/deliver.rm", slippery=slip)
        runs(spec, "plain_q", [0], steps=1000)
        for steps in 100_000, 1_000_000:
            added = statistics.median(_share_added(spec, steps, seed) for seed in range(_REPEATS))
            what_now = f"Scoring a Q-learner, {what}, {steps:,} steps"
            yield Figure(what_now, f"adds {added:.1%}", "at most 20%", added <= 0.2)


def _share_added(spec, steps: int, seed: int) -> float:
    """All that the run takes besides the learner's own loop, as a share of that loop."""
    own, pause = [0.0], Schedule.next_stop

    def timed_pause(schedule, taken):
        own[0] += time.process_time()
        stop = pause(schedule, taken)  # The last one raises, and leaves the clock stopped.
        own[0] -= time.process_time()
        return stop

    def first_pause(schedule, taken):
        Schedule.next_stop, own[0] = timed_pause, -time.process_time()
        return timed_pause(schedule, taken)

    Schedule.next_stop, started = first_pause, time.process_time()
    try:
        runs(spec, "plain_q", [seed], steps=steps)
    finally:
        Schedule.next_stop = pause
    return (time.process_time() - started) / own[0] - 1
