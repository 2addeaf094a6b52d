"""Converted task files, against a direct reading of their rules."""

import json
import re
from random import Random

import pytest

import rmlang
from rmlang.cli.main import main
from rmlang.diagnostics import Source
from rmlang.files import task_files
from rmlang.files.dialects import dialect_named
from tests.dialect_oracles import DIALECTS, Simulator, random_task, text_of

FETCH = """0 # initial state
[2] # terminal state
(0,1,'k&!x',ConstantRewardFunction(0))
(0,0,'!x',ConstantRewardFunction(0))
(1,2,'d',ConstantRewardFunction(1))
(1,1,'!x',ConstantRewardFunction(-0.5))
"""
BLOCK = """# Needs the labels d, k, x.
machine fetch {
  start u0
  final u2, failed

  u0 -> u1     on k & !x
  u0 -> failed on x
  u1 -> u1     on !d & !x reward -0.5
  u1 -> u2     on d reward 1
  u1 -> failed on x & !d
}"""
EVENTS = "0\n(0, 1, 'lever', 0)\n(1, 2, 'gate', 0)\n(2, 3, 'exit', 1)\n(3, 3, 'True', 0)\n"


def converted(text, name="fetch.txt", dialect="reward_machines"):
    return task_files.converted(Source(name, text), dialect).source


def calls(text):
    return re.sub(r"(\d)\)", r"ConstantRewardFunction(\1))", text)


def test_the_command_prints_a_readable_block(tmp_path, capsys):
    path = tmp_path / "fetch.txt"
    path.write_bytes(b"\xef\xbb\xbf" + FETCH.replace(",", ", ").replace("\n", " \r\n\r\n").encode())
    assert main(["convert", str(path), "--dialect", "reward_machines"]) == 0
    assert capsys.readouterr().out == BLOCK + "\n"
    assert main(["convert", str(path), "--dialect", "srmi", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"source": BLOCK}


@pytest.mark.parametrize("name", ["1.txt", "if.txt", "environment.txt", "my task (2).txt", "+.txt"])
def test_any_file_name_gives_a_legal_machine_name(name):
    assert len(rmlang.loads("labels { d, k, x }\n" + converted(FETCH, name)).machines) == 1


@pytest.mark.parametrize(
    ("old", "new", "message", "line"),
    [
        ("[2] # terminal state\n", "", "lists the final states", 2),
        ("ConstantRewardFunction(1)", "RewardControl()", "dialect.*`RewardControl`", 5),
        ("(-0.5)", "(print('run'))", "not a plain number", 6),
        ("(-0.5)", "(1e999)", "beyond the limit", 6),
        ("'d'", "'(d|k)&x'", "cannot read this guard", 5),
        ("(0,0,", "(0;0,", "cannot read this transition", 4),
        ("[2]", "[0, 2]", "initial state is final", 2),
        ("0 #", "start #", "number of its initial state", 1),
    ],
)
def test_what_means_something_else_is_refused(old, new, message, line, capsys):
    with pytest.raises(rmlang.RmlangError, match=message) as caught:
        converted(FETCH.replace(old, new))
    assert caught.value.diagnostics[0].span.line == line
    assert not capsys.readouterr().out


@pytest.mark.parametrize("dialect", DIALECTS)
def test_random_files_pay_as_their_code_base_would(dialect):
    random, compared = Random(dialect), 0
    for _ in range(80):
        start, listed, table = task = random_task(dialect, random)
        simulator = Simulator(dialect, *task)
        if start in simulator.finals:
            with pytest.raises(rmlang.RmlangError, match="initial state is final"):
                converted(text_of(dialect, *task), dialect=dialect)
            continue
        block, warnings = task_files.converted(Source("t", text_of(dialect, *task)), dialect)
        assert simulator.agrees_with(block, "ab0", random)
        # Each line whose reward no trace can earn is named.
        warned = {warning.span.line for warning in warnings}
        for line, (source, _, _, reward) in enumerate(table, 2 + (listed is not None)):
            if isinstance(reward, int) and reward and (source, reward) not in simulator.earnable():
                twins = [one for one in table if one[0] == source and one[3] == reward]
                assert line in warned or len(twins) > 1
        compared += 1
    assert compared > 40


@pytest.mark.parametrize("dialect", DIALECTS)
def test_without_a_dialect_a_file_is_read_rightly_or_not_at_all(dialect):
    random, read = Random(dialect), 0
    for _ in range(80):
        task = random_task(dialect, random)
        simulator = Simulator(dialect, *task)
        if task[0] in simulator.finals or not simulator.earnable():
            continue
        try:
            block = converted(text_of(dialect, *task), dialect=None)
        except rmlang.RmlangError as failure:
            assert "--dialect" in str(failure)
        else:
            assert simulator.agrees_with(block, "ab0", random)
            read += 1
    assert read


def test_a_dialect_is_asked_for_only_where_it_matters():
    with pytest.raises(rmlang.RmlangError, match=r"step \{x\} in state 0 stays"):
        converted(FETCH, dialect=None)
    complete = FETCH.replace("(0,0,'!x'", "(0,0,'True'").replace("(1,1,'!x'", "(1,1,'!d'")
    assert converted(complete, dialect=None) == converted(complete)


@pytest.mark.parametrize("text", [EVENTS, calls(EVENTS), calls(EVENTS).replace("\n", "\n[2]\n", 1)])
def test_a_machine_of_events_keeps_its_reward(text):
    block = converted(text, dialect=None)
    machine = rmlang.loads(f"labels {{ lever, gate, exit }}\n{block}").machines["fetch"]
    steps = machine.run(["exit", "lever", None, "gate", "lever", "exit"])
    assert [(paid.mean, ends) for _, paid, ends in steps] == [(0, False)] * 5 + [(1, True)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "(2,0,'k',ConstantRewardFunction(5))",
            "Line 7: this reward is never paid: state 2 is final",
        ),
        ("(7,0,'k',ConstantRewardFunction(5))", "Line 7: this reward is never paid: no step leads"),
        ("(1,0,'d',ConstantRewardFunction(5))", "Line 7: a reward here is never paid"),
        ("(1,2,'k',ConstantRewardFunction(0))", "Line 5: this edge is left out: line 7"),
    ],
)
def test_a_dropped_reward_is_named_in_the_block_and_on_the_terminal(
    line, message, tmp_path, capsys
):
    (tmp_path / "t.txt").write_text(FETCH + line)
    assert message in rmlang.convert(tmp_path / "t.txt", dialect="reward_machines")
    assert main(["convert", str(tmp_path / "t.txt"), "--dialect", "rm"]) == 0
    assert message.partition(": ")[2] in capsys.readouterr().err


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("Reward-Machines", "reward_machines"),
        ("AdvisoRL", "advisorl"),
        ("SRMI", "stochastic-reward-machines"),
        ("stochastic_reward_machines", "stochastic-reward-machines"),
        ("marl", "rm-cooperative-marl"),
    ],
)
def test_a_dialect_has_short_names(given, name):
    assert dialect_named(given).name == name


@pytest.mark.parametrize(
    ("text", "dialect", "message"),
    [
        (EVENTS, "advisrl", "did you mean `advisorl`"),
        (EVENTS, "advisorl", "it can in rm-cooperative-marl"),
        (EVENTS.replace("gate", "a&b"), None, "the name of one event"),
        (EVENTS + "(0, 2, 'lever', 0)", None, "already has an edge for `lever`"),
        (EVENTS + calls("(0, 2, 'x', 0)"), None, "a reward cannot be ConstantRewardFunction"),
        ("0\n(0,1,'a',NoisyContRewardFunction(1, 0.1))", None, "lists the final states"),
        ("0\n[1]\n(0,1,'a',NoisyContRewardFunction(1))", None, "expected two numbers"),
        ("0\n[1]\n(0,1,'a',NoisyContLabelRewardFunction({'a': 1}))", None, "expected a table"),
    ],
)
def test_a_file_that_is_not_in_its_dialect_is_refused(text, dialect, message):
    with pytest.raises(rmlang.RmlangError, match=message):
        converted(text, dialect=dialect)


def test_output_replaces_a_file_only_when_forced(tmp_path, capsys):
    task, output = tmp_path / "task.txt", tmp_path / "task.rm"
    task.write_text(EVENTS)
    output.write_text("mine")
    assert main(["convert", str(task), "-o", str(output)]) == 1
    assert "--force" in capsys.readouterr().err and output.read_text() == "mine"
    assert main(["convert", str(task), "-o", str(task), "--force"]) == 2
    assert main(["convert", str(task), "-o", str(output), "--force"]) == 0
    assert output.read_text() == rmlang.convert(task) + "\n"
