import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rmlang
from rmlang import RmlangError, limits
from tests.oracles import by_induction, small_specs
from tests.plugin_helpers import EXAMPLES, LINE, Wanderer


class Arbitrary:
    def __init__(self, seed):
        self.seed = seed

    def act(self, state, memory):
        return random.Random(f"{self.seed} {state} {memory}").randrange(2)

    def remember(self, memory, labels, before, after):
        step = f"{self.seed} {memory} {sorted(labels)} {before} {after}"
        return random.Random(step).choice([0, None, "x", (1, 2)])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    small_specs(most_states=4, most_machine_states=3, horizons=(1, 3, 12, 60)), st.integers(0, 99)
)
def test_the_value_is_that_of_plain_recursion(spec, seed):
    expected = by_induction(spec.mdp, spec.machines["m"], policy=Arbitrary(seed))
    assert rmlang.value(spec, Arbitrary(seed)) == pytest.approx(expected, rel=1e-8, abs=1e-12)


def test_a_runs_policy_has_the_runs_value():
    path = EXAMPLES / "office/formula.rm"
    for run in rmlang.run(path, steps=3000):
        assert rmlang.value(path, run.policy, run.task) == run.value > 0
    with pytest.raises(RmlangError, match="several machines"):
        rmlang.value(path, run.policy)
    with pytest.raises(RmlangError, match="another world"):
        rmlang.value(rmlang.loads(LINE), run.policy)


def test_a_policy_that_changes_its_mind_has_no_value():
    policy, turns = Wanderer(None), itertools.count()
    policy.act = lambda state, memory: 2 * (next(turns) % 400 == 399)
    with pytest.raises(RmlangError, match="two answers"):
        rmlang.value(rmlang.loads(LINE), policy)


def test_a_memory_of_the_whole_episode_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "POLICY_STATES", 1000)
    policy = Wanderer(None)
    policy.remember = lambda memory, labels, after: (memory, after)
    with pytest.raises(RmlangError, match="keep less in its memory"):
        rmlang.value(rmlang.loads(LINE.replace("discount", "slip = 0.2; discount")), policy)
