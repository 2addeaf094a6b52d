"""Logs that mark every episode as done, whether the task or the clock ended it."""

import itertools
from random import Random

import pytest

import rmlang

LETTERS = ["", "", "coffee", "mail", "office", "office", "plant"]


def delivery(held, label):
    """The next state, the reward, and whether the task ends."""
    delivered = label == "office" and held == {"coffee", "mail"}
    return held | {label} & {"coffee", "mail"}, int(delivered), delivered or label == "plant"


def two_strikes(held, label):
    """Its ending pays nothing, on a label that is harmless the first time."""
    return held | {label} & {"plant"}, 0, label == "plant" and label in held


def played(task, labels):
    held = frozenset()
    for label in labels:
        held, reward, ends = task(held, label)
        yield label, reward, ends
        if ends:
            return


def log(task, limits, episodes, seed):
    random, recorded = Random(seed), []
    for _ in range(episodes):
        *steps, last = played(task, random.choices(LETTERS, k=random.choice(limits)))
        recorded.append([*steps, (*last[:2], True)])
    return recorded


def is_the_task(machine, task):
    for trace in itertools.product(sorted(set(LETTERS)), repeat=4):
        for (_, reward, ends), (_, paid, ended) in zip(
            played(task, trace), machine.run(trace), strict=False
        ):
            if (reward, ends) != (paid.mean, ended):
                return False
    return True


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("task", "limits"), [(delivery, [8]), (delivery, range(3, 9)), (two_strikes, [10])]
)
def test_plain_time_outs_are_assumed_and_named(task, limits, seed):
    inferred = rmlang.infer(log(task, limits, 200, seed))
    assert is_the_task(inferred.machine, task)
    assert "time-outs are marked done" in inferred.assumes[-1]
    assert "truncated" in inferred.warnings[0].help


@pytest.mark.parametrize("episodes", [5, 20, 200])
@pytest.mark.parametrize("task", [delivery, two_strikes])
def test_endings_that_are_all_the_tasks_are_kept(task, episodes):
    recorded = log(task, [1000], episodes, 0)
    inferred = rmlang.infer(recorded)
    assert "time-outs" not in "".join(inferred.assumes)
    for episode in recorded:
        steps = inferred.machine.run(label for label, *_ in episode)
        assert [ended for *_, ended in steps] == [ends for *_, ends in episode]


def test_time_outs_that_cannot_be_told_from_endings_get_a_message():
    with pytest.raises(rmlang.RmlangError, match="every episode is marked done"):
        rmlang.infer(log(two_strikes, range(3, 30), 300, 0))


def test_a_log_that_can_mark_time_outs_is_taken_at_its_word():
    counting = [[("a", 0), ("a", 0), ("a", 0, True)]] * 3
    assert rmlang.infer(counting).states == 1
    assert rmlang.infer([[*one[:2], ("a", 0, True, False)] for one in counting]).states == 3


def test_options_do_not_change_what_the_log_means():
    assert rmlang.infer(log(delivery, range(3, 9), 100, 0), max_states=4, prove=True).states == 4
