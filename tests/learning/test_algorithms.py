from pathlib import Path

import pytest

import rmlang

EXAMPLES = Path(__file__).parents[2] / "examples"
ROOM = '''
environment grid {
  map = """
    a...b
    .#.#.
    ..@..
    .#.#.
    c...x
  """
  horizon = 100
}
labels { a = at "a"; b = at "b"; c = at "c"; x = at "x" }
'''
A_THEN_B = "start s; final done; s -> t on a; t -> done on b reward "
TASKS = {
    "press twice in a row": """
        start s; final done
        s -> once on a; once -> done on a reward 1; once -> s otherwise""",
    "a goal right after another label": """
        start s; final done
        s -> t on a; t -> done on beside reward 1; t -> s on !a & !beside""",
    "a cost on every step": A_THEN_B
    + "1; s -> s otherwise reward -0.01; t -> t otherwise reward -0.01",
    "rewards that are all negative": A_THEN_B
    + "-1; s -> s otherwise reward -1; t -> t otherwise reward -1",
    "huge rewards": A_THEN_B + "1e6; any -> done on x reward -1e7",
    "tiny rewards": A_THEN_B + "1e-6; any -> done on x",
    "no end": "start s; s -> t on a; t -> u on b; u -> s on c reward 1",
    "a better prize further on": A_THEN_B + "1; t -> u on c; u -> done on b reward 5",
}
BESIDE = "labels { beside = x == 1 & y == 0 }"


def room(machine, learn, extra=""):
    text = f"{ROOM}{extra}\nmachine m {{ {machine} }}\nlearn {learn}"
    return rmlang.loads(text.replace('x = at "x"', 'pit = at "x"').replace("on x", "on pit"))


def example(name, learn, **constants):
    text = f'import "{name}"\nlearn {learn}'
    return rmlang.loads(text, set=constants, name=str(EXAMPLES / "test.rm"))


def assert_solved(runs):
    assert [run.failure for run in runs] == [None] * len(runs)
    assert all(run.solved_at is not None for run in runs)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("algorithm", ["qrm", "qlearning", "jirp", "active"])
def test_default_settings_solve_tasks_of_any_shape_scale_and_sign(algorithm, task):
    assert_solved(rmlang.run(room(TASKS[task], algorithm + " {}", BESIDE), steps=30_000, seeds=2))


@pytest.mark.parametrize("reward", ["1e6", "1", "1e-6"])
@pytest.mark.parametrize(("memory", "solves"), [("labels", True), ("none", False)])
def test_a_memory_of_labels_is_enough_where_order_is_implied(memory, solves, reward):
    machine = f"start s; final done; s -> t on c; t -> done on b reward {reward}"
    spec = rmlang.loads(f"""
        environment grid {{ map = "c..@..b"; horizon = 100 }}
        labels {{ b = at "b"; c = at "c" }}
        machine m {{ {machine} }}
        learn qlearning {{ memory = {memory}; steps = 20_000 }}
    """)
    (run,) = rmlang.run(spec)
    assert (run.solved_at is not None) == solves


@pytest.mark.parametrize("name", ["harvest.rm", "shop.rm", "door.rm", "gems.rm"])
@pytest.mark.parametrize("setting", ["plan = true", "plan = false", "shaping = true"])
def test_qrm_solves_the_examples(name, setting):
    assert_solved(rmlang.run(example(name, f"qrm {{ {setting}; steps = 100_000 }}")))


def test_qrm_learns_several_tasks_together():
    runs = rmlang.run(EXAMPLES / "office/formula.rm")
    assert [run.task for run in runs] == ["by_formula", "by_pattern"]
    assert_solved(runs)


@pytest.mark.parametrize(
    ("name", "learn"),
    [
        ("office/deliver.rm", "jirp { steps = 60_000 }"),
        ("office/deliver.rm", "active { steps = 50_000 }"),
        ("shop.rm", "jirp { steps = 10_000 }"),
        ("harvest.rm", "srmi { noise = 0.4; steps = 30_000 }"),
        ("mining.rm", "averaging { noise = 0.4; steps = 100_000 }"),
        ("mining.rm", "active { noise = 0.4; steps = 50_000 }"),
        ("office/patrol.rm", "jirp { paper = true; steps = 300_000 }"),
    ],
)
def test_the_hidden_machine_is_recovered(name, learn):
    (run,) = runs = rmlang.run(example(name, learn))
    assert_solved(runs)
    assert run.learned.equivalent


def test_published_averaging_mostly_recovers_it():
    learn = "averaging { noise = 0.4; paper = true; steps = 100_000; seeds = 6 }"
    runs = rmlang.run(example("mining.rm", learn), jobs=1)
    assert sum(bool(run.solved_at and run.learned.equivalent) for run in runs) >= 4


@pytest.mark.parametrize("paper", ["false", "true"])
def test_srmi_learns_means_and_not_centres_of_skewed_noise(paper):
    machine = "start s; final done; s -> done on a reward triangular(2, 2, 3)"
    machine += "; s -> done on b reward triangular(3.5, 4.5, 4.5)"
    (run,) = rmlang.run(room(machine, f"srmi {{ noise = 1; paper = {paper}; steps = 50_000 }}"))
    learned = run.learned.machine
    assert next(learned.run([{"b"}]))[1].mean == pytest.approx(4.5 - 1 / 3, abs=0.03)
    assert run.solved_at is not None


def test_wrong_advice_is_dropped_and_right_advice_is_kept():
    runs = rmlang.run(example("office/patrol.rm", "advisorl { steps = 30_000 }"), seeds=2)
    assert_solved(runs)
    for run in runs:
        assert "needs_coffee" in run.dropped_advice
        assert not {"order", "ends_at_d"} & set(run.dropped_advice)
        refuting = next(event.trace for event in run.events if event.advice == "needs_coffee")
        assert {"coffee"} not in refuting


def test_right_advice_survives_noise_that_crosses_zero():
    machine = A_THEN_B + "uniform(1.5, 2.5); s -> s on c reward uniform(-0.5, 0.5)"
    advice = "advice order = ltl { F(a & F b) }"
    runs = rmlang.run(room(machine, "advisorl { noise = 1; steps = 30_000 }", advice), seeds=3)
    assert_solved(runs)
    assert [run.dropped_advice for run in runs] == [()] * 3


@pytest.mark.parametrize("algorithm", ["jirp", "active"])
def test_an_equivalent_hidden_machine_changes_nothing(algorithm):
    padded = (
        "start p; final q, r; p -> p2 on c; p, p2 -> k on a; k -> k2 on a; k -> q on b reward 1"
    )
    machines = [A_THEN_B + "1", padded + "; k2 -> r on b reward 1"]
    one, other = (rmlang.run(room(m, algorithm + " { steps = 5000 }"))[0] for m in machines)
    assert one.events == other.events
    assert one.policy.acts_like(other.policy)
    assert one.solved_at == other.solved_at


@pytest.mark.parametrize(
    ("reward", "learn", "cause"),
    [
        ("uniform(1, 2)", "srmi { noise = 0.1 }", "noise"),
        ("uniform(1, 2)", "srmi { noise = 0 }", "noise"),
    ],
)
def test_unexplainable_rewards_end_the_run_and_keep_what_was_learned(reward, learn, cause):
    (run,) = rmlang.run(room(A_THEN_B + reward, learn))
    assert cause in run.failure.render()
    assert run.steps < 100_000
    assert run.learned.machine.means.max() >= 1
    assert run.solved_at is None


def test_a_reward_that_no_label_shows_ends_the_run_with_that_cause():
    spec = rmlang.loads("""
        environment gymnasium { id = "CliffWalking-v1"; horizon = 100 }
        labels { far = observation == 11 }
        learn jirp { task = environment }
    """)
    (run,) = rmlang.run(spec)
    assert "no label shows" in run.failure.render()
    assert run.steps < 10_000
    assert not run.learned.minimal


def test_a_run_that_stops_before_any_hypothesis_is_shown_and_saved(tmp_path):
    spec = rmlang.loads("""
        environment gymnasium { id = "Taxi-v4" }
        labels { delivered = reward == 20 }
        learn jirp { task = environment; paper = true; steps = 5000; seeds = 2 }
    """)
    results = rmlang.run(spec, out=tmp_path / "run", jobs=1)
    assert any(run.failure and not run.events for run in results)
    assert len(rmlang.open_run(results.folder)) == 2
    assert all("machine learned" in run.learned.source for run in results)
