"""Causes in a world without a model, where nothing can verify them beforehand."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import rmlang

pytestmark = pytest.mark.ltl

SPEC = """
labels {{ pit, goal }}
machine reach {{ start going; final done; going -> done on goal reward 1 }}
causes {{ pit => G !goal }}
learn {algorithm} {{ steps = 2000; {setting} }}
"""


class Ledge(gymnasium.Env):
    """The goal is three steps to the right, and a pit one step to the left."""

    observation_space, action_space = spaces.Discrete(5), spaces.Discrete(2)

    def __init__(self, has_ladder):
        self.has_ladder = has_ladder

    def reset(self, *, seed=None, options=None):
        self.cell = 1
        return self.cell, {}

    def step(self, action):
        if self.cell or self.has_ladder:
            self.cell = min(max(self.cell + 2 * action - 1, 0), 4)
        return self.cell, 0.0, False, False, {}


def run(setting, has_ladder=False, algorithm="qrm", text=SPEC):
    def label(cell):
        return {"pit": cell == 0, "goal": cell == 4}

    text = text.format(algorithm=algorithm, setting=setting)
    spec = rmlang.from_gymnasium(Ledge(has_ladder), label, text, horizon=40)
    return rmlang.run(spec, save_traces=True)[0]


def steps_in_the_pit(traces):
    """The most in any one episode."""
    in_pit = np.array(["pit" in letter for letter in traces.alphabet.letters])[traces.letters]
    return np.add.reduceat(in_pit.astype(int), traces.offsets[:-1]).max()


@pytest.mark.parametrize("algorithm", ["qrm", "qlearning"])
def test_causes_cut_episodes_only_on_request(algorithm):
    plain, causal = run("", algorithm=algorithm), run("causes = true", algorithm=algorithm)
    assert steps_in_the_pit(plain.traces) > 1
    assert steps_in_the_pit(causal.traces) == 1
    assert plain.value == causal.value == pytest.approx(0.95**2)


def test_a_false_cause_does_no_harm_unless_it_is_asked_for():
    assert run("", has_ladder=True).value == pytest.approx(0.95**2)


def test_a_step_that_refutes_a_cause_stops_the_run_with_that_episode():
    with pytest.raises(rmlang.RmlangError) as caught:
        run("causes = true", has_ladder=True, text=SPEC.replace("G !goal", "X pit"))
    (diagnostic,) = caught.value.diagnostics
    assert "`pit => X pit` is false" in diagnostic.message
    assert diagnostic.span.line == 4
    assert any(note.rstrip().endswith("pit;") for note in diagnostic.notes)
