import numpy as np
import pytest

from benchmarks.recordings import alphabet_of, dense, sample_of, words
from rmlang.machine_inference.evidence.advice import joined
from rmlang.machine_inference.evidence.prefix_tree import WHOLE, PrefixTree
from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.search.rounds import Search
from rmlang.machine_inference.search.state_merging import StateMerging


def merging_for(episodes, noise, most_states, random):
    tree = PrefixTree(WHOLE, noise)
    tree.read(sample_of(alphabet_of("abcd"), episodes))
    problem = Problem.of(tree.nodes, joined([], 4), noise, None)
    search = Search(problem, problem.blank(), most_states, 0, {})
    search.random = random
    return StateMerging(search)


def recorded(seed, noise):
    random = np.random.default_rng(seed)
    truth = dense(9, 4, random)
    episodes = [truth.run(word) for word in words(150, 4, 80, random)]
    for one in episodes:
        one.rewards[:] = one.rewards + random.uniform(-noise / 2, noise / 2, len(one.rewards))
    return truth, episodes, random


@pytest.mark.parametrize("noise", [0.0, 0.5])
@pytest.mark.parametrize("seed", range(4))
def test_frequent_rewards_merge_into_the_true_machine(seed, noise):
    truth, episodes, random = recorded(seed, noise)
    merging = merging_for(episodes, noise, 64, random)
    tables = [merging.attempt(10**7) for _ in range(10)]
    assert tables[0] is None, "one try confirms nothing"
    table = next(one for one in tables if one is not None).tolist()
    twin = {0: 0}
    for _ in table:
        for state in list(twin):
            for own, true in zip(table[state], truth.next[twin[state]], strict=True):
                assert twin.setdefault(own, true) == true
    assert sorted(twin.values()) == list(range(9))


@pytest.mark.parametrize(("most_states", "work"), [(8, 10**7), (64, 100)])
def test_merging_keeps_to_its_limits(most_states, work):
    _, episodes, random = recorded(0, 0.0)
    merging = merging_for(episodes, 0.0, most_states, random)
    assert all(merging.attempt(work) is None for _ in range(10))
