"""Causes in a world without a model, where nothing can verify them beforehand."""

import itertools
import random

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import rmlang
from rmlang.analysis.causes import Foresight
from rmlang.analysis.trusted_causes import CutTask
from rmlang.model.alphabet import Alphabet
from tests.formula_oracles import LETTERS, ltl_text, random_ltl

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


MANY = [f"x{n}" for n in range(30)]


@pytest.mark.parametrize(
    "task",
    [
        "{{ start s; final done; s -> done on goal & !(" + " | ".join(MANY) + ") reward 1 }}",
        "= ltl {{ F(goal & !(" + " | ".join(MANY) + ")) }}",
        "= regex {{ .* [goal & !(" + " | ".join(MANY) + ")] }}",
    ],
)
def test_causes_cut_episodes_among_many_labels(task):
    text = f"""
        labels {{{{ pit, goal, {", ".join(MANY)} }}}}
        machine reach {task}
        causes {{{{ pit => G(goal -> {" | ".join(MANY)}) }}}}
        learn qrm {{{{ steps = 2000; causes = true }}}}
    """
    result = run("", text=text)
    assert steps_in_the_pit(result.traces) == 1
    assert result.value == pytest.approx(0.95**2)
    weaker = text.replace("G(goal -> ", "G(goal -> pit | ")
    assert steps_in_the_pit(run("", text=weaker).traces) > 1


def test_trusted_causes_settle_what_the_table_of_all_letters_does():
    rng = random.Random(0)
    machines = """
        labels { a, b }
        machine counting {
          var n: 0..2 = 0
          start s; final end
          s -> s on a & !b & n < 2 do n = n + 1
          s -> t on b & n == 2 reward (if a then 1 else 0)
          t -> end on a == b reward -1
          t -> s otherwise do n = 0
        }
        machine formula = ltl { F(a & X(b U (a & b))) }
    """
    for _ in range(40):
        cause = f"{ltl_text(random_ltl(rng, 1))} => {ltl_text(random_ltl(rng, 2))}"
        spec = rmlang.loads(f"{machines} causes {{ {cause} }}")
        for task in spec.machines.values():
            whole = task.over(Alphabet.of_all_subsets("ab"))
            table = Foresight.of(whole, spec.causes, 0.9, may_end=True).cut_machine()
            rules = CutTask(task, spec.causes).machine(("a", "b"))
            for trace in itertools.product(LETTERS, repeat=4):
                assert [one[1:] for one in rules.run(trace)] == [
                    one[1:] for one in table.run(trace)
                ], (cause, trace)
