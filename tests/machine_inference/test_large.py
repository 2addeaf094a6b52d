import numpy as np
import pytest

from benchmarks.large import Family, labelled, ours
from benchmarks.recordings import alphabet_of, dense, sample_of, task, words
from rmlang.machine_inference.evidence.advice import joined
from rmlang.machine_inference.evidence.prefix_tree import WHOLE, PrefixTree
from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.exact import encoding
from rmlang.machine_inference.exact.distinct import needs_every_state
from rmlang.machine_inference.search.proposers import PROPOSERS
from rmlang.machine_inference.search.rounds import Search


@pytest.mark.parametrize("family", [Family(50, 4000), Family(50, 4000, 2), Family(35, 6000, 6)])
def test_many_short_words_give_a_large_dfa_without_a_solver(family, monkeypatch):
    monkeypatch.setattr(encoding, "solver_for", lambda noise: pytest.fail("no proof is in reach"))
    outcome = ours(*labelled(family, 0))
    assert outcome.states <= family.states
    assert outcome.errors <= 10


@pytest.mark.parametrize("seed", [1, 2])
def test_a_merged_table_with_little_support_is_still_shrunk(seed):
    assert ours(*labelled(Family(10, 500), seed)).states == 10


def found(machine, seed, episodes, noise=0.0):
    """A problem, and the first table that fits it, which may have states to spare."""
    random = np.random.default_rng(seed)
    truth = machine(4, 3, random)
    tree = PrefixTree(WHOLE, noise)
    tree.read(sample_of(alphabet_of("abc"), [*map(truth.run, words(episodes, 3, 8, random))]))
    problem = Problem.of(tree.nodes, joined([], 3), noise, None)
    search = Search(problem, problem.blank(), 64, seed, PROPOSERS)
    assert search.find(1e9)
    return problem, search.annealer.best_table


@pytest.mark.parametrize("noise", [0.0, 1.0])
def test_the_solver_agrees_with_each_proof_by_clashing_nodes(noise):
    cases = [
        found(machine, seed, episodes, noise)
        for machine in (dense, task)
        for episodes in (10, 60)
        for seed in range(8)
    ]
    proved = [case for case in cases if len(case[1]) > 1 and needs_every_state(*case, np.inf)]
    assert proved
    assert all(encoding.solve(one, len(table) - 1, np.inf) == "none" for one, table in proved)


def test_a_start_that_fits_is_accepted_without_any_proposer():
    problem, table = found(dense, 0, 60)
    search = Search(problem, table, 64, 0, {})
    assert search.find(0)
    assert np.array_equal(search.annealer.best_table, table)
