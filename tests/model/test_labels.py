"""Labels and traces, in the forms that users give them."""

import numpy as np
import pytest

import rmlang
from rmlang import RmlangError
from rmlang.model.alphabet import Alphabet
from rmlang.model.policy import Policy

POLICY = Policy(Alphabet.of_all_subsets(["key"]), np.array([[0, 1], [1, 1]]), np.array([[2, 3]]))
DFA = rmlang.regex("key")
MACHINE = rmlang.loads("labels { key }; machine m { start a; a -> b on key }").machines["m"]


@pytest.mark.parametrize(
    ("labels", "holds"),
    [
        *((form, True) for form in ({"key"}, ["key"], "key", {"key": np.True_, "door": False})),
        *((form, False) for form in (set(), None, "", "door", {"key": False})),
    ],
)
def test_every_form_of_labels_reads_alike(labels, holds):
    assert POLICY.remember(0, labels) == holds
    assert DFA.accepts([labels]) == holds
    assert [state for state, *_ in MACHINE.run([labels])] == ["ab"[holds]]


@pytest.mark.parametrize("trace", ["key", "key; key", {"key"}, {"key": True}, None, [3], [b"key"]])
def test_what_is_no_list_of_steps_is_refused(trace):
    for read in DFA.accepts, lambda trace: list(MACHINE.run(trace)):
        with pytest.raises(RmlangError, match=r"a list of steps|not labels"):
            read(trace)


def test_a_policy_takes_only_numbers_that_mean_something():
    assert (POLICY.act(np.array(0), np.int64(1)), POLICY.act(7)) == (3, 0)
    for state in (14, 2, 0), {"world": 0}, -1, 0.5:
        with pytest.raises(RmlangError, match="state_numbers"):
            POLICY.act(state)
    for memory in -1, 2, None:
        with pytest.raises(RmlangError, match="no memory state"):
            POLICY.remember(memory, "key")
