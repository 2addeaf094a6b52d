import pytest

import rmlang
from rmlang import RewardMachine, RmlangError
from rmlang.learning.algorithms.model_based import ModelBased
from tests.plugin_helpers import LINE

TRUE = {(0, "a"): (1, 0), (1, "b"): (2, 1)}
EPISODES = [[("a", 0), ("b", 1, True)], [("b", 0), (None, 0), ("a", 0)]]


def learn(block, **options):
    return rmlang.run(rmlang.loads(f"{LINE}{block}"), steps=4000, **options)


def test_a_machine_is_built_from_a_dict():
    machine = RewardMachine.from_transitions(
        {(2, ("a", "b")): (1, -1), (0, "a"): (2, 0.5), (0, None): (0, 3)}, final=[1]
    )
    assert machine.step(0, {"a"}) == (2, 0.5, False)
    assert machine.step(2, frozenset("ab")) == (1, -1, True)
    assert machine.step(0, ()) == (0, 3, False)
    assert machine.step(0, {"a", "other"}) == machine.step(0, "b") == (0, 0, False)
    for state in 3, -1, "u0", (0, 0.5, False):
        with pytest.raises(RmlangError, match="has no state"):
            machine.step(state, frozenset("a"))
    named = RewardMachine.from_transitions({("far", "a"): ("near", 1)}, start="near")
    assert named.states == ("near", "far")


@pytest.mark.parametrize(
    "transitions",
    [
        [],
        {0: (1, 0)},
        {(0, "a"): 1},
        {(0, "a"): (1, float("nan"))},
        {(0, 5): (1, 0)},
        {(0, "a"): (1, 0), (0, ("a",)): (0, 0)},
        {(0, 'a"'): (1, 0)},
    ],
)
def test_what_is_no_dict_of_transitions_is_refused(transitions):
    with pytest.raises(RmlangError):
        RewardMachine.from_transitions(transitions)


@pytest.mark.parametrize(
    "algorithm",
    [
        "jirp {",
        "jirp { paper = true;",
        "active {",
        "advisorl {",
        "srmi { noise = 0.1;",
        "averaging { noise = 0.1;",
    ],
)
def test_every_hidden_learner_uses_a_method(algorithm):
    @rmlang.inference("own")
    def own(episodes, noise):
        calls.append(len(episodes))
        return rmlang.infer(episodes, noise=noise)

    calls = []
    (run,) = learn(f"learn {algorithm} inference = own }}")
    assert run.value == pytest.approx(run.optimum) and not run.learned.minimal
    assert 0 < len(calls) < 30


def test_a_method_gets_the_episodes_that_were_played():
    @rmlang.inference("own")
    def own(episodes):
        given.append(episodes)
        return RewardMachine.from_transitions({})

    given = []
    (run,) = learn("learn jirp { inference = own }", save_traces=True)
    steps = [step for episode in given[-1] for step in episode]
    assert [step[1] for step in steps] == run.traces.rewards[: len(steps)].tolist()
    assert tuple(step[0] for step in steps) == run.traces.alphabet.trace(
        run.traces.letters[: len(steps)]
    )
    assert all(done == (reward == 1) for _, reward, done, _ in steps)
    assert (
        run.learned.misfits and run.failure is None and 1 < len(given) < 40
    )  # It never fits, and is not asked each time.


def test_a_machine_that_never_fits_does_not_stop_the_loop_at_every_step(monkeypatch):
    replans, replan = [], ModelBased._replan
    monkeypatch.setattr(ModelBased, "_replan", lambda *own: replans.append(replan(*own)))
    rmlang.inference("own")(lambda _: RewardMachine.from_transitions({(0, "a"): (0, 1)}))
    assert "does not explain" in str(learn("learn jirp { inference = own }"))
    assert len(replans) < 80


def test_refuted_advice_is_dropped_and_the_rest_is_passed_on():
    @rmlang.inference("own")
    def own(episodes, advice):
        names.append([one.name for one in advice])
        return rmlang.infer(episodes)

    names, advice = [], "advice right = regex { .* b }; advice wrong = regex { .* a }\n"
    (run,) = learn(advice + "learn advisorl { inference = own }")
    assert run.dropped_advice == ("wrong",) and [one for one in names if one][-1] == ["right"]


def test_infer_says_how_well_a_methods_machine_fits():
    rmlang.inference("right")(lambda _: RewardMachine.from_transitions(TRUE, final=[2]))
    rmlang.inference("endless")(lambda _: RewardMachine.from_transitions(TRUE))
    assert not rmlang.infer(EPISODES, method="right").warnings
    (doubt,) = rmlang.infer(EPISODES, method="endless").warnings
    assert "1 of the 5 steps wrong" in doubt.message


@pytest.mark.parametrize(
    ("function", "options", "said"),
    [
        (lambda episodes: episodes[9], {}, r"(?s)`own` failed: IndexError.*episodes\[9\]"),
        (lambda episodes: TRUE, {}, "not a reward machine"),
        (lambda episodes: None, {"max_states": 3}, "does not use `max_states`"),
        (lambda episodes: None, {"method": "onw"}, "did you mean `own`"),
    ],
)
def test_a_mistake_is_named(function, options, said):
    rmlang.inference("own")(function)
    with pytest.raises(RmlangError, match=said):
        rmlang.infer(EPISODES, **{"method": "own"} | options)
