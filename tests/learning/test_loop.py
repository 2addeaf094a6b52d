from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

import rmlang
from rmlang.learning.algorithms.catalogue import ALGORITHMS
from rmlang.learning.algorithms.qrm import Qrm
from rmlang.learning.algorithms.registry import Given
from rmlang.learning.engine import loop as loop_module
from rmlang.learning.engine.drivers import StepDriver, TableDriver
from rmlang.learning.engine.experience import TaskLog
from rmlang.learning.engine.loop import Loop
from rmlang.model.alphabet import Alphabet
from rmlang.model.settings import Settings
from tests.oracles import SplitMix, SteppedTable

EXAMPLES = Path(__file__).parents[2] / "examples"
CASES = [
    ("office/deliver.rm", {"slippery": 0.1}),
    ("shop.rm", {}),
    ("gems.rm", {}),
    ("door.rm", {}),
    ("harvest.rm", {}),
]


def world_and_task(name, constants):
    spec = rmlang.load(EXAMPLES / name, set=constants)
    return spec.mdp, next(iter(spec.machines.values()))


def plain_qrm(mdp, machine, seed, initial, epsilon):
    """Yields the Q-values after each step."""
    world, random = SteppedTable(mdp, machine, seed), SplitMix(seed, 0)
    live = np.flatnonzero(~machine.final)
    q = np.full((mdp.states, len(machine.states), world.actions), float(initial))
    visits, outcomes, patience = Counter(), defaultdict(set), 1 / (1 - mdp.discount)
    rises = defaultdict(list)
    while True:
        s, u = world.reset(), 0
        for _ in range(mdp.horizon):
            bits = random.bits()
            a = (bits % 2**32 * world.actions) >> 32
            if (bits >> 11) / 2**53 >= epsilon and q[s, u, a] < q[s, u].max():
                a = q[s, u].argmax()
            t, labels, _, end = world.step(a)
            letter = mdp.alphabet.number[labels]
            best, targets = q[t].max(axis=1), {}
            for v in live:
                w = machine.next[v, letter]
                future = 0 if end == 2 or machine.final[w] else mdp.discount * best[w]
                targets[v] = machine.means[v, letter] + future
            outcomes[s, a].add((t, letter))
            if varies := len(outcomes[s, a]) > 1:
                rises[s, a].append(sum(targets[v] - q[s, v, a] for v in live) > 0)
                visits[s, a] += rises[s, a][-2:] not in ([True] * 2, [False] * 2)
            visits[s, a] += rises[s, a][-9:] not in ([True] * 9, [False] * 9)
            rate = (patience + 1) / (patience + visits[s, a]) if varies else 1
            for v in live:
                q[s, v, a] = (1 - rate) * q[s, v, a] + rate * targets[v]
            yield q[:, live]
            s, u = t, machine.next[u, letter]
            if end:
                break


@pytest.mark.parametrize(("name", "constants"), CASES)
def test_the_kernel_equals_plain_qrm_step_for_step(name, constants):
    mdp, task = world_and_task(name, constants)
    loop = Loop(TableDriver(mdp, [task], seed=3), Settings(initial=2, epsilon=0.2), seed=3)
    Qrm(loop, Given([task], [task]))
    for _, expected in zip(range(3000), plain_qrm(mdp, task, 3, 2, 0.2), strict=False):
        loop.advance(1)
        assert np.array_equal(loop.q, expected)


def train(algorithm, driver, task, settings, seed=5):
    loop = Loop(driver, settings, seed)
    log = TaskLog(loop, 1)
    # As far as a stepped world's learner knows, no letter exists yet.
    given = [task.over(Alphabet(task.alphabet.labels, ()))] if algorithm[0] == "q" else []
    learner = ALGORITHMS[algorithm].build(loop, Given(given, given))
    assert learner.run() is None
    sample = log.sample(0, were_cut=False)
    return sample.alphabet.trace(sample.letters), sample.rewards.tolist(), sample.offsets.tolist()


@pytest.mark.parametrize(("name", "constants"), CASES)
@pytest.mark.parametrize("algorithm", ["qrm", "qlearning"])
def test_a_stepped_world_whose_alphabet_grows_gives_the_run_of_its_table(
    algorithm, name, constants
):
    mdp, task = world_and_task(name, constants)
    # The default first Q-value comes from the rewards, which the letters only reveal in time.
    settings = Settings(steps=6000, initial=2, plan=False)
    stepped = train(algorithm, StepDriver(SteppedTable(mdp, task, seed=5)), task, settings)
    assert stepped == train(algorithm, TableDriver(mdp, [task], seed=5), task, settings)


@pytest.mark.parametrize("algorithm", ["qrm", "jirp", "active"])
def test_both_drivers_give_one_run_under_default_settings(algorithm):
    mdp, task = world_and_task("office/deliver.rm", {})
    settings = Settings(steps=8000, plan=False)
    stepped = train(algorithm, StepDriver(SteppedTable(mdp, task, seed=5)), task, settings)
    assert stepped == train(algorithm, TableDriver(mdp, [task], seed=5), task, settings)


@pytest.mark.parametrize("algorithm", ["qrm", "qlearning", "jirp", "active"])
def test_a_run_depends_on_its_seed_and_not_on_the_chunk_size(algorithm, monkeypatch):
    mdp, task = world_and_task("office/deliver.rm", {"slippery": 0.1})

    def run(seed):
        return train(algorithm, TableDriver(mdp, [task], seed), task, Settings(steps=8000), seed)

    first = run(1)
    monkeypatch.setattr(loop_module, "_UPDATES_PER_CALL", 100)
    monkeypatch.setattr(loop_module, "_LOG_STEPS", 37)
    assert run(1) == first
    assert run(2) != first


def test_rewards_follow_their_distributions():
    spec = rmlang.loads("""
        environment mdp { var on: bool = false; action flip { on = !on } }
        labels { lit = on }
        machine m {
          start s
          s -> s on lit reward triangular(0, 1, 4)
          s -> s otherwise reward uniform(-3, -1)
        }
    """)
    task = spec.machines["m"]
    settings = Settings(steps=40_000, plan=False)
    _, rewards, _ = train("qrm", TableDriver(spec.mdp, [task], 0), task, settings)
    skewed, flat = np.array(rewards).reshape(-1, 2).T
    shares = [0.05, 0.25, 0.5, 0.9]
    reference = np.random.default_rng(0).triangular(0, 1, 4, 200_000)
    assert np.quantile(skewed, shares) == pytest.approx(np.quantile(reference, shares), abs=0.04)
    assert np.quantile(flat, shares) == pytest.approx(-3 + 2 * np.array(shares), abs=0.03)
