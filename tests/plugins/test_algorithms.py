import collections
import copy
import gc
import json
import math
import random
import sys
import types
from typing import Literal

import gymnasium
import numpy as np
import pytest

import rmlang
from rmlang import RmlangError
from rmlang.cli.main import main
from rmlang.diagnostics import Source
from rmlang.model.mdp import Mdp
from rmlang.model.spec import Spec
from tests.oracles import by_induction
from tests.plugin_helpers import EXAMPLES, LINE, Wanderer, run, scores

STEPPED = """
environment gymnasium { id = "FrozenLake-v1"; option is_slippery = false }
labels { right = observation % 4 == 2 & info("prob") > 0; down = observation == 10 }
machine both { start s; final done; s -> t on right & !down; t -> done on down reward 1 }
"""


class Tuned(Wanderer):
    def __init__(
        self,
        problem,
        alpha: float = 0.5,
        depth: int = 2,
        mode: Literal["fast", "slow"] = "fast",
        clip=math.inf,
        layers: tuple[int, ...] = (4, 4),
        cap: int | None = None,
        paper: bool = False,
        schedule=math.sqrt,
    ):
        super().__init__(problem)
        Tuned.got = alpha, depth, mode, clip, layers, cap, schedule


def test_keywords_are_settings_and_are_stored(tmp_path):
    results = run(Tuned, "alpha = 1; mode = slow; layers = 8, 2, 1; cap = 3", out=tmp_path)
    assert repr(Tuned.got[:-1]) == "(1.0, 2, 'slow', inf, (8, 2, 1), 3)"
    assert Tuned.got[-1] is math.sqrt
    assert rmlang.open_run(tmp_path)[0].settings == results[0].settings
    assert "+" not in str(results)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("alpah = 1", "did you mean `alpha`"),
        ("depth = 1.5", "whole number"),
        ("mode = slwo", "did you mean `slow`"),
        ("paper = 3", "test.rm:6"),
        ("epsilon = 0.1", "its own settings are `alpha`"),
        ("schedule = 1", "unknown setting `schedule`"),
    ],
)
def test_settings_are_checked(settings, said):
    with pytest.raises(RmlangError, match=said):
        run(Tuned, settings)


def test_settings_are_swept():
    results = run(Tuned, sweep={"alpha": ["0.1", 1], "mode": ["slow"]})
    assert [one.settings.alpha for one in results] == [0.1, 1.0]
    with pytest.raises(RmlangError, match="did you mean `slow`"):
        run(Tuned, sweep={"mode": ["slwo"]})


@pytest.mark.parametrize(
    ("name", "own", "said"),
    [
        ("qrm", Wanderer, "built-in"),
        ("my algorithm", Wanderer, "could not write"),
        (Wanderer, Wanderer, "needs a name"),
        ("mine", type("Bare", (), {}), "no method `train`"),
        ("mine", type("Own", (Wanderer,), {"__init__": lambda self: None}), "problem first"),
        ("mine", type("Own", (Wanderer,), {"__init__": lambda _, p, steps=1: 0}), "problem.steps"),
    ],
)
def test_a_wrong_registration_is_explained(name, own, said):
    with pytest.raises(RmlangError, match=said):
        rmlang.algorithm(name)(own)


def test_the_environment_samples_the_world_and_its_machine():
    steps = []

    class Watcher(Wanderer):
        def train(self, env):
            while True:
                (state, _), over = env.reset(), False
                steps.append([])
                while not over:
                    action = env.action_space.sample()
                    after, reward, terminated, truncated, info = env.step(action)
                    steps[-1].append((state, action, after, info["labels"], reward, terminated))
                    state, over = after, terminated or truncated

    world = LINE.replace("discount", "slip = 0.3; discount").replace("1 }", "uniform(1, 2) }")
    (result,) = run(Watcher, world=world, steps=40_000, save_traces=True)
    spec = rmlang.loads(world)
    assert sum(map(len, steps)) == result.steps == len(result.traces.letters) == 40_000
    assert result.traces.rewards.tolist() == [step[4] for one in steps for step in one]
    for episode in steps[:-1]:
        truth = list(spec.machines["both"].run([step[3] for step in episode]))
        assert len(episode) == 20 or truth[-1][2]
        for (*_, reward, terminated), (_, paid, final) in zip(episode, truth, strict=True):
            assert paid.low <= reward <= paid.high and terminated == final
    counts = collections.Counter(step[:3] for one in steps for step in one)
    for (state, action, after), count in counts.items():
        tries = sum(n for step, n in counts.items() if step[:2] == (state, action))
        outcomes = spec.mdp.outcomes(state, action)
        chance = sum(spec.mdp.probability[n] for n in outcomes if spec.mdp.successor[n] == after)
        assert count / tries == pytest.approx(chance, abs=4 * 0.5 / math.sqrt(tries))


def reachable(*roots):
    """All that attributes, items and closures lead to, short of modules and classes."""
    found, pending = {}, list(roots)
    while pending:
        one = pending.pop()
        if id(one) not in found and not isinstance(one, type | types.ModuleType):
            found[id(one)] = one
            is_function = isinstance(one, types.FunctionType)
            pending += (one.__closure__ or ()) if is_function else gc.get_referents(one)
    return list(found.values())


@pytest.mark.parametrize("world", [LINE, STEPPED], ids=["model", "stepped"])
@pytest.mark.parametrize("sees_machine", [False, True])
def test_nothing_that_is_handed_over_leads_to_what_is_hidden(world, sees_machine):
    handed = []

    class Curious(Wanderer):
        def train(self, env):
            handed.extend(reachable(self.problem, env, env.step, env.reset(), env.step(0)))

    label = "a" if world is LINE else "down"
    advice = f"advice hint = dfa {{ start p; accept q; p -> q on {label} }}"
    run(Curious, "advice = hint", f"{world}{advice}", sees_machine)
    assert any(isinstance(one, rmlang.RewardMachine) for one in handed) == sees_machine
    assert any(getattr(one, "name", None) == "hint" for one in handed)
    assert not any(isinstance(one, Mdp | Spec) for one in handed)
    assert sum(isinstance(one, gymnasium.Env) for one in handed) == 1
    assert not any(one.text for one in handed if isinstance(one, Source))


def test_an_exception_comes_with_its_traceback_and_the_other_runs_go_on(caplog):
    class Fragile(Wanderer):
        def __init__(self, problem, size: int = 1):
            self.size = size

        def saw(self, *step):
            return 1 / self.size

    results = run(Fragile, sweep={"size": [0, 1]})
    assert ([one.sweep for one in results], results.missing) == ([{"size": 1}], 1)
    told = results.errors[0].render()
    assert "`mine` failed: ZeroDivisionError" in told and "return 1 / self.size" in told
    assert "rmlang/learning" not in told and told in caplog.text


@pytest.mark.parametrize(
    ("methods", "said"),
    [
        ({"train": lambda self, env: env.step(0)}, "call env.reset"),
        ({"train": lambda self, env: (env.reset(), env.step(4))}, "0 to 3, not 4"),
        ({"train": lambda self, env: (env.reset(), env.step(1.0))}, "not 1.0"),
        ({"train": lambda self, env: copy.deepcopy(env)}, "cannot be copied"),
        ({"train": lambda self, env: sys.exit(3)}, "SystemExit: 3"),
        ({"policy": lambda self: None}, "NoneType, which has no method `act`"),
        ({"act": lambda self, state, memory: -1}, "chose -1 in state"),
        ({"act": lambda self, state, memory: {}[state]}, "KeyError"),
        ({"remember": lambda self, memory, labels: []}, "not hashable"),
        ({"act": lambda self, state, _: self.problem.machine.step}, "sees_machine=True"),
        ({"learned": lambda self: {}}, "not a reward machine"),
    ],
)
def test_a_mistake_is_named(methods, said):
    with pytest.raises(RmlangError, match=said):
        run(type("Own", (Wanderer,), methods))


def test_to_return_early_is_to_give_up():
    results = run(type("Own", (Wanderer,), {"train": lambda self, env: (env.reset(), env.step(0))}))
    assert not results.ok and "after 1 of its 300 steps" in results[0].failure.message


def helper():
    return 0


def test_resuming_notices_a_change_in_what_the_class_calls(tmp_path, monkeypatch):
    class Calling(Wanderer):
        def act(self, state, memory):
            return helper()

    run(Calling, out=tmp_path)
    assert rmlang.run(resume=tmp_path).ok
    monkeypatch.setitem(globals(), "helper", lambda: 1)
    with pytest.raises(RmlangError, match="`mine` was changed"):
        rmlang.run(resume=tmp_path)


def test_a_learner_that_catches_every_exception_still_ends():
    class Stubborn(Wanderer):
        def train(self, env):
            for _ in range(10):
                try:
                    super().train(env)
                except Exception:
                    continue
            pytest.fail("the end of the run was swallowed")

    assert run(Stubborn)[0].steps == 300
    Stubborn.act = lambda self, state, memory: 9
    with pytest.raises(RmlangError, match="chose 9"):
        run(Stubborn)


def test_a_seed_fixes_a_run_whichever_generator_it_uses_and_however_often_it_is_scored(monkeypatch):
    class Gambler(Wanderer):
        def saw(self, *step):
            draws.append((random.random(), np.random.rand(), self.problem.random.random()))

        def act(self, state, memory):
            self.problem.random.random(), np.random.rand()
            return random.randrange(4)

    seen, before = [], random.getstate()
    for seed, gap in (0, 100), (0, 7), (1, 100):
        monkeypatch.setattr("rmlang.learning.engine.schedule._LEAST_GAP", gap)
        seen.append(draws := [])
        run(Gambler, seed=seed)
    assert seen[0] == seen[1] and not set(seen[0][0]) & set(seen[2][0])
    assert random.getstate() == before


class Counting(Wanderer):
    """Its memory is the step's number, and the labels seen."""

    def act(self, state, memory):
        return (state + (memory and memory[0] + len(memory[1]))) % 4

    def remember(self, memory, labels):
        step, seen = memory or (0, frozenset())
        return step + 1, seen | labels


class Reading(Wanderer):
    """Its memory reads the step, and no label."""

    def act(self, state, memory):
        return (memory + state) % 4

    def remember(self, memory, labels, *, before, action, after):
        return (memory + (before == after) + action) % 3


@pytest.mark.parametrize("own", [Counting, Reading])
def test_the_stored_policy_is_the_one_that_was_scored(own, tmp_path):
    world = LINE.replace("discount", "slip = 0.4; discount")
    (result,), spec = run(own, world=world, out=tmp_path), rmlang.loads(world)
    expected = by_induction(spec.mdp, spec.machines["both"], policy=own(None))
    assert expected > 0 and result.value == pytest.approx(expected, rel=1e-9)
    stored = rmlang.open_run(tmp_path)[0].policy
    assert rmlang.value(spec, stored) == pytest.approx(expected, rel=1e-9)


def test_the_stored_policy_acts_where_its_own_episodes_never_go():
    class Absent(Wanderer):
        def act(self, state, memory):
            return 0 if state == 2 else 3

    (result,) = run(Absent)
    assert [result.policy.act(state, 0) for state in range(5)] == [3, 3, 0, 3, 3]


def sarsa(world, settings="", **options):
    spec = rmlang.loads(f"{world}\nlearn sarsa {{ {settings} }}")
    return rmlang.run(spec, **options)


@pytest.fixture
def with_sarsa():
    rmlang.run(EXAMPLES / "sarsa.rm", plugins=str(EXAMPLES / "sarsa.py"), only="mine", steps=1)


def test_it_learns_in_a_world_without_a_model(with_sarsa):
    (result,) = sarsa(STEPPED, steps=10_000)
    assert result.sampled and result.value == pytest.approx(0.95**3)
    assert result.policy.act(0, 0) == 2


def test_it_is_paid_an_environments_own_rewards():
    paid = set()
    own = type("Own", (Wanderer,), {"saw": lambda self, after, reward, *rest: paid.add(reward)})
    (result,) = run(own, "task = environment", 'environment gymnasium { id = "Taxi-v4" }')
    assert paid == {-1, -10} and result.value == pytest.approx(-(1 - 0.95**200) / 0.05)


def test_its_folder_opens_without_it_and_resumes_only_with_the_same_code(tmp_path, monkeypatch):
    results = run(Counting, out=tmp_path)
    rmlang.algorithm("mine")(Reading)
    with pytest.raises(RmlangError, match="the algorithm `mine` was changed"):
        rmlang.run(resume=tmp_path)
    monkeypatch.undo()
    page = (tmp_path / "report.html").read_text()
    assert main(["report", str(tmp_path)]) == 0
    assert (tmp_path / "report.html").read_text() == page
    assert scores(rmlang.open_run(tmp_path)) == scores(results)
    with pytest.raises(RmlangError, match="unknown algorithm `mine`"):
        rmlang.run(resume=tmp_path)


def test_what_it_prints_stays_out_of_the_json(tmp_path, capsys):
    rmlang.algorithm("mine")(type("Own", (Wanderer,), {"saw": lambda *step: print("hello")}))
    (tmp_path / "task.rm").write_text(f"{LINE}learn mine {{ steps = 5 }}")
    assert main(["run", str(tmp_path / "task.rm"), "--json", "--no-save"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["ok"] and "hello" in printed.err
