from pathlib import Path

import pytest

import rmlang
from rmlang.analysis.advice import advice_warnings

EXAMPLES = Path(__file__).parents[2] / "examples"
CORRIDOR = """
environment grid { map = "@.a.b"; %s }
labels { a = at "a"; b = at "b" }
machine reach { start s; final done; s -> done on b reward 1 }
"""


def complaints(text):
    return {one.message: one.notes for one in advice_warnings(rmlang.loads(text))}


def test_patrol_flags_exactly_its_two_wrong_pieces_of_advice():
    spec = rmlang.load(EXAMPLES / "office/patrol.rm")
    warnings = advice_warnings(spec)
    assert [one.severity for one in warnings] == ["warning", "warning"]
    for name, found in zip(["a_then_b", "needs_coffee"], warnings, strict=True):
        assert found.message == f"machine `patrol` contradicts advice `{name}`"
        trace = [step.split() for step in found.notes[1].split('"')[1].split(";")]
        assert list(spec.machines["patrol"].run(trace))[-1][1].mean == 1
        assert not spec.advice[name].dfa.accepts(trace)


def test_only_traces_that_the_world_can_produce_count():
    assert not complaints(CORRIDOR % "" + "advice x = regex { .* a .* }")
    (notes,) = complaints(CORRIDOR % "" + "advice x = regex { .* a }").values()
    assert notes[1].endswith('4 steps: "; a; ; b"')


def test_nothing_counts_after_an_episode_has_ended():
    assert not complaints(CORRIDOR % "" + "advice x = regex { !b* b }")
    world = CORRIDOR.replace("final done; s -> done", "s -> s")
    assert complaints(world % "" + "advice x = regex { !b* b }")
    assert not complaints(world % 'end when at "b"' + "advice x = regex { !b* b }")


def test_advice_speaks_only_of_its_own_sign():
    assert not complaints(CORRIDOR % "" + "advice x for negative = regex { .* a }")
    assert complaints(CORRIDOR % "" + "advice x for nonzero = regex { .* a }")


def test_advice_is_held_against_the_tasks_that_use_it():
    spec = CORRIDOR % "" + "machine other = regex { .* a }\nadvice x = regex { .* a }\n"
    assert list(complaints(spec)) == ["machine `reach` contradicts advice `x`"]
    assert not complaints(spec + "learn advisorl { task = other }")


def test_without_an_environment_any_trace_of_single_labels_counts():
    spec = "labels { a, b }\nmachine m = regex { .* b }\nadvice x = regex { b | .* a .* }"
    (notes,) = complaints(spec).values()
    assert notes[1].endswith('2 steps: "; b"')
    (notes,) = complaints(spec.replace("b | .* a .*", "!a*")).values()
    assert notes[1].endswith('2 steps: "a; b"')


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("ltl { G(F a & F !a) }", "nothing"),
        ("regex { .* [a & b] }", "nothing"),
        ("regex { [!a | !b]* }", "everything"),
    ],
)
def test_trivial_advice(formula, verdict):
    assert f"advice `x` accepts {verdict}" in complaints(CORRIDOR % "" + f"advice x = {formula}")
