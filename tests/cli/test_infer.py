import json
from pathlib import Path

import pytest

import rmlang
from rmlang.cli.main import main

DELIVERIES = str(Path(__file__).parents[2] / "examples" / "deliveries.csv")


def paid(source, labels, trace):
    machine = rmlang.loads(f"labels {{ {labels} }}\n{source}").machines["learned"]
    return [reward.mean for _, reward, _ in machine.run(step.split() for step in trace)]


def test_the_printed_machine_pastes_into_a_spec(capsys):
    assert main(["infer", DELIVERIES]) == 0
    source = capsys.readouterr().out
    assert source.startswith("# 4 states, proved minimal.")
    trace = ["mail", "office", "coffee", "", "office"]
    assert paid(source, "coffee, mail, office, plant", trace) == [0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    "label", ["reward", "on", "start", "otherwise", "café", "any", "true", "if"]
)
def test_a_label_named_like_a_keyword_pastes_back(label):
    episodes = [[("x", 0), (label, 0), ("x", 1)], [("x", 0), ("x", 0)]]
    source = rmlang.infer(episodes).source
    assert paid(source, f'x, "{label}"', ["x", label, "x"]) == [0, 0, 1]


def test_advice_is_used_or_reported_as_refuted(tmp_path, capsys):
    (tmp_path / "advice.rm").write_text(
        "labels { office, plant }\n"
        "advice right = regex { .* office }\nadvice wrong = regex { .* plant }\n"
    )
    assert main(["infer", DELIVERIES, "--advice", str(tmp_path / "advice.rm"), "--json"]) == 0
    out, err = capsys.readouterr()
    result = json.loads(out)
    assert (result["states"], result["minimal"], result["dropped_advice"]) == (4, True, ["wrong"])
    assert "right" in result["assumes"]
    assert "step 4 of episode 1" in err


def test_noisy_rewards_need_the_noise(tmp_path, capsys):
    path = tmp_path / "noisy.csv"
    path.write_text("episode,labels,reward\nmon,a,0.75\ntue,a,1.25\n")
    assert main(["infer", str(path)]) == 1
    assert "episodes mon and tue" in capsys.readouterr().err
    assert main(["infer", str(path), "--noise", "0.5"]) == 0
    assert paid(capsys.readouterr().out, "a", ["a"]) == [1]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["missing.csv"], 1, "cannot read missing.csv"),
        ([DELIVERIES, "--noise", "nan"], 1, "`noise` is a width"),
        ([DELIVERIES, "--max-states", "0"], 1, "`max_states` must be"),
        ([DELIVERIES, "--max-states", "2"], 1, "no reward machine of up to 2 states"),
        ([DELIVERIES, "--set", "a=1"], 2, "--advice"),
    ],
)
def test_bad_input_gets_a_message(arguments, status, message, capsys):
    assert main(["infer", *arguments]) == status
    assert message in capsys.readouterr().err


def test_a_log_of_events_alone_gives_a_machine_that_idles_on_empty_steps():
    source = rmlang.infer([[("key", 0), ("door", 1, True)], [("door", -1), ("door", -1)]]).source
    assert paid(source, "key, door", ["", "door", "key", "", "door"]) == [0, -1, 0, 0, 1]


def test_a_noise_that_is_slightly_too_small_is_pointed_out():
    episodes = [[("a", 0.8), ("a", 1.2)], [("a", 0.9)]]
    (warning,) = rmlang.infer(episodes, noise=0.39).warnings
    assert "1 state would do" in warning.message
    assert not rmlang.infer(episodes, noise=0.4).warnings


def test_rounding_is_named_as_the_cause_of_a_conflict():
    with pytest.raises(rmlang.RmlangError, match="only by rounding"):
        rmlang.infer([[("a", 0)], [("a", 5.55e-17), ("b", 1)]])


def test_a_formula_is_advice_and_its_misspelt_label_is_named():
    inferred = rmlang.infer(DELIVERIES, advice=rmlang.ltl("F Coffee"))
    assert inferred.dropped_advice == ("advice1",)
    assert "did you mean `coffee`" in inferred.warnings[0].help


@pytest.mark.parametrize(
    "wrong", [{"traces": None}, {"noise": "0.4"}, {"max_states": 2.5}, {"advice": ["name"]}]
)
def test_arguments_of_the_wrong_kind_are_refused(wrong):
    with pytest.raises(rmlang.RmlangError):
        rmlang.infer(**{"traces": DELIVERIES, **wrong})
