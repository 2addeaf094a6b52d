from dataclasses import replace

import numpy as np
import pytest

from benchmarks.ablation import FAMILIES, attempt, without
from rmlang.machine_inference.evidence.advice import joined
from rmlang.machine_inference.evidence.prefix_tree import WHOLE, PrefixTree
from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.infer import Inference
from rmlang.machine_inference.search import rounds
from rmlang.machine_inference.search.proposers import PROPOSERS
from rmlang.machine_inference.search.rounds import Proposer, Search
from rmlang.machine_inference.tuning import TUNING, Stage


@pytest.mark.parametrize(
    ("proposer", "family", "seed"),
    [
        ("em", "Dense, few episodes", 0),
        ("annealing", "Sequence with reset", 1),
        ("advice_product", "Advised sequence", 0),
        ("wide_merging", "Large DFA", 0),
    ],
)
def test_a_proposer_solves_a_sample_that_the_others_do_not(proposer, family, seed):
    case = FAMILIES[family](np.random.default_rng(seed))
    assert attempt(Inference, case).solved
    assert not attempt(without(proposer), case).solved


def test_every_proposer_has_shares_and_every_share_a_proposer():
    assert {name for stage in TUNING.stages for name in stage.shares} == set(PROPOSERS)


def search_by(proposers):
    sample = FAMILIES["Dense, few episodes"](np.random.default_rng(0)).samples[0]
    tree = PrefixTree(WHOLE, 0.0)
    tree.read(sample)
    problem = Problem.of(tree.nodes, joined([], len(sample.alphabet)), 0.0, None)
    return Search(problem, problem.blank(), 64, 0, proposers)


def test_proposers_take_turns_and_one_that_does_not_suit_passes_its_shares_on(monkeypatch):
    turns = []

    def noting(name, suits=True):
        class Noting(Proposer):
            def suits(self):
                return suits

            def propose(self, shares):
                turns.append((name, shares))
                self.annealer.work += 1
                yield

        return Noting

    stages = (Stage(2, {"a": 1}), Stage(None, {"unsuited": 2, "b": 3, "off": 7, "a": 4}))
    monkeypatch.setattr(rounds, "TUNING", replace(TUNING, stages=stages))
    search = search_by({"a": noting("a"), "b": noting("b"), "unsuited": noting("unsuited", False)})
    search.annealer.work = 0
    assert not search.find(3)
    assert turns == [("a", 1), ("a", 1), ("b", 5)]
    assert not search.find(5)
    assert turns[3:] == [("a", 4), ("b", 5)]


def test_a_search_without_proposers_runs_out_of_budget():
    assert not search_by({}).find(1e7)
