"""Each of these fails if its feature is switched off."""

import itertools

import numpy as np

import rmlang
from rmlang.learning.algorithms.jirp import Jirp
from tests.plugin_helpers import EXAMPLES

# C undoes the first three goals, which shows only if all the others come after it.
SETBACK = """
import "office/world.rm"
machine m {
  start s0; final done
  s0 -> s1 on B; s1 -> s2 on mail; s2 -> s3 on A; s3 -> s4 on D; s4 -> s5 on B
  s5 -> done on office reward 1
  s3 -> s0 on C
}
"""


def run(text, **options):
    return rmlang.run(rmlang.loads(text, name=str(EXAMPLES / "test.rm")), **options)


def test_shrunk_counterexamples_give_a_long_task_in_a_few_hypotheses():
    for one in rmlang.run(EXAMPLES / "office/errands.rm", steps=18_000, seeds=2):
        assert one.learned.equivalent and len(one.events) < 10


def test_testing_a_hypothesis_finds_the_transitions_off_its_route():
    runs = run(SETBACK + "learn active {}", steps=40_000, seeds=8)
    assert sum(one.learned.equivalent for one in runs) >= 6


def test_doubt_finds_what_wrong_advice_would_hide():
    for one in rmlang.run(EXAMPLES / "office/patrol.rm", only="misled", steps=20_000, seeds=4):
        assert one.solved_at and one.learned.equivalent


def behaviour(hypothesis, state, letters):
    """What a state pays on every word of a few letters."""
    table, found = hypothesis.widened(letters), []
    for word in itertools.product(range(letters), repeat=4):
        at = state
        for letter in word:
            found.append((table.reward[at, letter], table.carry[at, letter]))
            if not table.carry[at, letter]:
                break
            at = table.next[at, letter]
    return found


def test_a_new_hypothesis_keeps_the_q_values_of_equivalent_states(monkeypatch):
    moments, train = [], Jirp.run_qrm_until_counterexample

    def watched(self):
        moments.append((self.hypothesis, self.loop.q_values().copy()))
        train(self)
        moments.append((self.hypothesis, self.loop.q_values().copy()))

    monkeypatch.setattr(Jirp, "run_qrm_until_counterexample", watched)
    text = """
        environment grid { map = "a.b.@.c"; horizon = 40 }
        labels { a = at "a"; b = at "b"; c = at "c" }
        machine m { start s; final done
            s -> t on a; s -> u on c; u -> t on b; t -> done on c reward 1 }
        learn jirp { paper = true }"""
    carried = 0
    for seed in range(3):
        moments.clear()
        run(text, steps=5000, seed=seed)
        for (old, old_q), (new, new_q) in zip(moments[1::2], moments[2::2], strict=False):
            for state in range(len(new)):
                own = behaviour(new, state, 4)
                alike = [n for n in range(len(old)) if behaviour(old, n, 4) == own]
                if np.ptp(new_q[:, state]):
                    assert any(np.array_equal(new_q[:, state], old_q[:, n]) for n in alike)
                    carried += 1
    assert carried
