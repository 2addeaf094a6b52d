import pickle
import random

import pytest

import rmlang
from rmlang.compiler.formulas.lowering import formula_machine
from rmlang.compiler.formulas.standalone import read_ltl, read_regex
from rmlang.model.alphabet import Alphabet
from rmlang.model.reward import Reward
from tests.formula_oracles import LETTERS, matches, random_regex, traces

ONE_AT_A_TIME = Alphabet(("a", "b"), tuple(LETTERS[:3]))
EVERYTHING = Alphabet(("a", "b"), tuple(LETTERS))


def machine_of(formula, alphabet):
    machine = formula_machine("m", formula, Reward.constant(2), alphabet, formula.span)
    return pickle.loads(pickle.dumps(machine))


def by_rules(machine, trace):
    return [(reward.mean, ended) for _, reward, ended in machine.run(trace)]


def by_table(machine, trace):
    state, steps = 0, []
    for letter in map(machine.alphabet.number.get, trace):
        steps.append((machine.means[state, letter], machine.ends[state, letter]))
        state = machine.next[state, letter]
    return steps


@pytest.mark.parametrize("alphabet", [ONE_AT_A_TIME, None])
def test_pays_at_the_first_match_and_ends_once_none_can_come(alphabet):
    rng = random.Random(0)
    futures = list(traces(4, (alphabet or EVERYTHING).letters))
    for _ in range(40):
        text, pattern = random_regex(rng, 2)
        machine = machine_of(read_regex(text), alphabet)
        larger = machine.over(EVERYTHING)
        for trace in traces(3):
            expected, ended = [], False
            for prefix in (trace[: step + 1] for step in range(len(trace))):
                paid = not ended and matches(pattern, prefix)
                ended = ended or paid or not any(matches(pattern, prefix + f) for f in futures)
                expected.append((2 * paid, ended))
            assert by_rules(machine, trace) == by_table(larger, trace) == expected, (text, trace)
            if set(trace) <= set(machine.alphabet.letters):
                assert by_table(machine, trace) == expected, (text, trace)


def test_states_merged_over_the_alphabet_part_again_on_other_letters():
    machine = machine_of(read_regex("[a & !b] a | [b & !a] [a & !b]"), ONE_AT_A_TIME)
    assert sorted(machine.states) == ["done", "failed", "q0", "q1"]
    assert by_rules(machine, ["a", {"a", "b"}])[-1] == (2, True)
    assert by_rules(machine, ["b", {"a", "b"}])[-1] == (0, True)


def test_with_many_labels_and_no_alphabet_a_task_waits_for_labels_that_come_together():
    goals = " & ".join(f"F g{n}" for n in range(7))
    machine = machine_of(read_ltl(f"F(a & b) & {goals} & G !c & (F d -> G !d)"), None)
    every_goal = [f"g{n}" for n in range(7)]
    assert by_rules(machine, ["a", every_goal, {"a", "b"}]) == [(0, False), (0, False), (2, True)]
    assert by_rules(machine, ["", "c"]) == by_rules(machine, ["", "d"]) == [(0, False), (0, True)]


@pytest.mark.parametrize(
    "formula",
    [
        "regex { .{K} a }",
        "regex { (b | .{K - 1,2 * K} a) b{K,} }",
        "ltl { F[0:K] a & !X[K + 1] b }",
    ],
)
@pytest.mark.parametrize("k", [1, 3])
def test_a_constant_in_a_bound_stands_for_its_value(formula, k):
    text = f"const k = 2; labels {{ a, b }}; machine m = {formula}; advice v = {formula}"
    named = rmlang.loads(text.replace("K", "k"), set={"k": k})
    plain = rmlang.loads(text.replace("K", str(k)))
    assert named.advice["v"].dfa.differs_from(plain.advice["v"].dfa) is None
    assert named.machines["m"].next.tolist() == plain.machines["m"].next.tolist()
    unset = rmlang.loads(text.replace("K", "k"))
    assert named.advice["v"].dfa.differs_from(unset.advice["v"].dfa) is not None


def test_a_cause_takes_constants_in_its_bounds():
    text = "const k = 2; labels { a, b }; causes { a => X[k] b; a => X X b }"
    named, plain = rmlang.loads(text).causes
    assert named.dfa.differs_from(plain.dfa) is None
