"""Converted task files, against a direct reading of their rules."""

import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rmlang
from rmlang.cli.main import main
from rmlang.diagnostics import Source
from rmlang.files.task_files import task_source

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
LETTERS = [set(one) for size in range(4) for one in itertools.combinations("abc", size)]

terms = st.lists(
    st.sampled_from(["a", "b", "c", "!a", "!b", "!c", "True", "False"]), min_size=1, max_size=3
)
states = st.integers(0, 3)
rules = st.tuples(states, states, st.lists(terms, min_size=1, max_size=2), st.integers(-1, 1))


def converted(text, name="fetch.txt"):
    return task_source(Source(name, text))


def first_match(table, state, letter):
    truths = {"True", *letter, *(f"!{name}" for name in "abc" if name not in letter)}
    for source, target, guard, reward in table:
        if source == state and any(truths.issuperset(term) for term in guard):
            return target, reward
    return 3, 0


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(rules, min_size=1, max_size=10))
def test_the_first_matching_guard_wins_and_no_match_ends_with_nothing(table):
    lines = [
        f"({source},{target},'{'|'.join(map('&'.join, guard))}',ConstantRewardFunction({reward}))"
        for source, target, guard, reward in table
    ]
    block = converted("\n".join(["0", "[3]", *lines]))
    machine = rmlang.loads(f"labels {{ a, b, c }}\n{block}").machines["fetch"]
    for trace in itertools.product(LETTERS, repeat=3):
        state = 0
        for letter, (_, paid, ended) in zip(trace, machine.run(trace), strict=True):
            state, reward = first_match(table, state, letter)
            assert (paid.mean, ended) == (reward, state == 3)
            if ended:
                break


def test_the_command_prints_a_readable_block(tmp_path, capsys):
    path = tmp_path / "fetch.txt"
    path.write_bytes(b"\xef\xbb\xbf" + FETCH.replace(",", ", ").replace("\n", " \r\n\r\n").encode())
    assert main(["convert", str(path)]) == 0
    assert capsys.readouterr().out == BLOCK + "\n"
    assert main(["convert", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"source": BLOCK}


@pytest.mark.parametrize("name", ["1.txt", "if.txt", "environment.txt", "my task (2).txt", "+.txt"])
def test_any_file_name_gives_a_legal_machine_name(name):
    assert len(rmlang.loads("labels { d, k, x }\n" + converted(FETCH, name)).machines) == 1


@pytest.mark.parametrize(
    ("old", "new", "message", "line"),
    [
        ("[2] # terminal state\n", "", "older QRM dialect", 2),
        ("ConstantRewardFunction(1)", "RewardControl()", "dialect.*`RewardControl`", 5),
        ("(-0.5)", "(print('run'))", "not a plain number", 6),
        ("(-0.5)", "(1e999)", "not a plain number", 6),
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
