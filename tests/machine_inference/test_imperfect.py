import json
from random import Random

import pytest

import rmlang
from benchmarks.imperfect_logs import Flaws, generated, is_true, recorded, with_rare_reward
from rmlang.cli.main import main


def key_then_door(episodes, longest, pay=lambda random: 1, labels=("key", "door", "", "")):
    random, log = Random(0), []
    for _ in range(episodes):
        has_key, steps = False, []
        for label in random.choices(labels, k=random.randint(1, longest)):
            opens = has_key and label == "door"
            steps.append((label, pay(random) if opens else 0))
            has_key = label == "key" or (has_key and not opens)
        log.append(steps)
    return log


def pays(learned, trace):
    return [reward.mean for _, reward, _ in learned.machine.run(trace)]


@pytest.mark.parametrize(
    ("flaws", "seed", "found"),
    [
        (Flaws(idle_labels=20), 0, ("exact rewards",)),
        (Flaws(idle_labels=20), 2, ("exact rewards",)),
        (Flaws(idle_labels=70), 11, ("exact rewards",)),
        (Flaws(mistakes=0.03), 22, ("exact rewards", "a few mistakes")),
        (Flaws(deviation=0.3), 1, ("noisy rewards",)),
        (Flaws(2000, missed=0.05, imagined=0.01), 14, ("exact rewards", "unreliable labels")),
    ],
)
def test_the_true_machine_is_found_and_the_flaw_is_named(flaws, seed, found):
    truth = generated(seed)
    learned = rmlang.infer(recorded(truth, flaws, seed))
    assert is_true(learned.machine, truth) and learned.found == found
    assert "idle" not in learned.source
    assert not (learned.minimal and found != ("exact rewards",))
    labels = ", ".join(learned.machine.alphabet.labels)
    (pasted,) = rmlang.loads(f"labels {{ {labels} }}\n{learned.source}").machines.values()
    assert is_true(pasted, truth)


def test_a_mistake_is_named_and_earns_no_state(tmp_path, capsys):
    log = [*key_then_door(70, 3, labels=("key", "door")), [("key", 0), ("door", 1), ("key", 0)]]
    log[-1].append(("door", 0))
    rows = [f"e{n},{label},{paid}" for n, steps in enumerate(log) for label, paid in steps]
    (path := tmp_path / "log.csv").write_text("\n".join(["episode,labels,reward", *rows]))
    assert main(["infer", str(path), "--json"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert (result["states"], result["minimal"]) == (2, False)
    assert (
        result["unexplained"] == [{"episode": "e70", "step": 4}] and "e70 (step 4)" in printed.err
    )
    assert main(["infer", str(path), "--json", "--exact"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["states"], result["unexplained"]) == (3, [])


def test_with_exact_a_contradiction_is_an_error():
    log = [*key_then_door(100, 8), [("door", 1)]]
    assert rmlang.infer(log).unexplained == (("101", 1),)
    with pytest.raises(rmlang.RmlangError, match="no reward machine explains episodes"):
        rmlang.infer(log, exact=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_reward_in_3_of_300_episodes_is_kept(seed):
    learned = rmlang.infer(with_rare_reward(seed))
    assert (learned.found, learned.machine.means.max()) == (("exact rewards",), 5)


@pytest.mark.parametrize(
    ("pay", "mean"),
    [
        (lambda random: float(random.random() < 0.3), 0.3),
        (lambda random: random.expovariate(0.5), 2),
        (lambda random: round(random.gauss(5, 1), 1), 5),
    ],
)
def test_noise_of_any_shape_gives_its_mean(pay, mean):
    learned = rmlang.infer(key_then_door(300, 30, pay))
    assert (learned.states, learned.found[0]) == (2, "noisy rewards")
    assert pays(learned, ["door", "key", "door"]) == pytest.approx([0, 0, mean], rel=0.15)


def test_a_deadline_is_found_among_idle_labels():
    random, log = Random(0), []
    for _ in range(300):
        left, steps = 0, []
        for label in random.choices(["go", "stop", "x", "y", ""], [1, 1, 3, 3, 6], k=60):
            steps.append((label, int(left > 0 and label == "stop")))
            left = 0 if steps[-1][1] else left - 1 if left else 15 * (label == "go")
        log.append(steps)
    learned = rmlang.infer(log)
    assert learned.states == 16
    assert [pays(learned, ["go", *["x"] * wait, "stop"])[-1] for wait in (14, 15)] == [1, 0]


def test_under_unknown_noise_right_advice_stays_and_wrong_advice_goes():
    random = Random(1)
    log = [[(l, r + random.gauss(0, 0.2)) for l, r in one] for one in key_then_door(300, 30)]  # noqa: E741
    advice = {"right": rmlang.regex(".* door"), "wrong": rmlang.regex(".* key")}
    learned = rmlang.infer(log, advice=advice)
    assert (learned.dropped_advice, learned.assumes) == (("wrong",), ("right",))


def with_step_costs(log, cost):
    random = Random(1)
    return [[(label, 10 * paid - cost(random)) for label, paid in steps] for steps in log]


@pytest.mark.parametrize(
    ("cost", "mean"),
    [
        (lambda random: 0.1 * random.lognormvariate(0, 1), 0.165),
        (lambda random: float(random.random() < 0.05), 0.05),
        (lambda random: round(random.gauss(1, 0.3)), 1),
    ],
)
def test_noise_on_every_step_earns_no_state(cost, mean):
    learned = rmlang.infer(with_step_costs(key_then_door(300, 60), cost))
    assert (learned.states, learned.found) == (2, ("noisy rewards",))
    assert pays(learned, ["door", "key", "door"]) == pytest.approx(
        [-mean, -mean, 10 - mean], abs=0.04
    )


def test_many_exact_rewards_are_no_noise():
    learned = rmlang.infer([[(f"dish{n}", n + 1) for n in range(20)]] * 20)
    assert (learned.states, learned.found) == (1, ("exact rewards",))


def test_rounding_errors_are_no_noise():
    log = with_step_costs(key_then_door(100, 30), lambda random: (x := random.random()) + 0.1 - x)
    learned = rmlang.infer(log)
    assert (learned.states, learned.found, learned.warnings) == (2, ("exact rewards",), ())


def test_mistakes_are_told_in_one_long_episode():
    (steps,) = log = [[step for one in key_then_door(1, 9000) for step in one]]
    for place in 1000, 3000:
        steps[place] = steps[place][0], 7
    learned = rmlang.infer(log)
    assert (learned.states, learned.unexplained) == (2, (("1", 1001), ("1", 3001)))


def test_a_mistake_refutes_no_advice():
    learned = rmlang.infer([*key_then_door(100, 8), [("key", 1)]], advice=rmlang.regex(".* door"))
    assert (learned.dropped_advice, learned.assumes) == ((), ("advice1",))


def test_a_goal_is_named_where_every_step_has_a_label():
    log = [[step for step in episode if step[0]] for episode in key_then_door(100, 8)]
    machine = rmlang.infer([*log, [("door", 1)]]).machine
    holding, _, _ = machine.step(0, "key")
    assert machine.step(holding, "door")[1] == 1 and machine.step(holding, None)[:2] == (holding, 0)
