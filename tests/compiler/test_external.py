import pickle
from dataclasses import replace

import numpy as np
import pytest

import rmlang
from rmlang.compiler.specs import compile_spec
from rmlang.diagnostics import Source
from rmlang.learning.algorithms.catalogue import catalogue
from rmlang.model.alphabet import Alphabet


def compiled(rest, model=None):
    text = f"""environment gymnasium {{
        id = "Any-v0"; option rows = ["SF", "FG"]; option rate = 1.0; option name = none
    }}\n{rest}"""
    return compile_spec(Source("test.rm", text), None, {}, lambda _: model, catalogue)


def test_declaration():
    declared = compiled("labels { far = observation > 3 }").gymnasium
    assert (declared.id, declared.horizon, declared.uses_info) == ("Any-v0", None, False)
    assert repr(declared.options) == "{'rows': ['SF', 'FG'], 'rate': 1.0, 'name': None}"


def test_labels_read_the_step():
    declared = compiled("""labels {
        rose = observation[0] > old(observation[0]); ace = observation[1]
        still = observation == old(observation)
        paid = reward > 0 & action in {1, 2}
        red = info("colour") == "red"; won = info("won", false)
    }""").gymnasium
    label = pickle.loads(pickle.dumps(declared)).labeller
    assert declared.uses_info
    assert label((1, 0), 1, (2, 1), 0.5, {"colour": "red"}) == {"rose", "ace", "paid", "red"}
    info = {"colour": "blue", "won": np.True_}
    assert label(np.array([2, 0]), np.int64(0), np.array([2, 0]), 1, info) == {"still", "won"}


@pytest.mark.parametrize(
    "label", ['info("lifes") > 0', "observation == 3", "observation[2] > 0", 'info("name") > 0']
)
def test_a_step_that_does_not_fit_the_label(label, snapshot):
    labeller = compiled(f"labels {{ a = {label} }}").gymnasium.labeller
    with pytest.raises(rmlang.RmlangError) as caught:
        labeller((0, 0), 1, (0, 1), 0.0, {"lives": 3, "name": "x"})
    assert str(caught.value) == snapshot


def test_a_model_gives_the_alphabet_and_its_private_marks_are_ignored():
    model = rmlang.loads("environment mdp { action a {} }").mdp
    model = replace(model, alphabet=Alphabet(("hit",), (frozenset({"hit", "a mark"}),)))
    spec = compiled(
        "labels { hit = action == 0 }; machine m { start p; p -> q on hit reward 1 }", model
    )
    assert spec.mdp is model
    assert (spec.machines["m"].means.tolist(), spec.warnings) == ([[1], [0]], ())
