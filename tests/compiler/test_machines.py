import pickle

import pytest

import rmlang
from rmlang.model.alphabet import Alphabet
from rmlang.model.reward import Reward
from rmlang.syntax.traces import parse_trace


def machine(body, labels="a, b, c", before=""):
    return rmlang.loads(f"{before}\nlabels {{ {labels} }}\nmachine m {{ {body} }}").machines["m"]


def run(compiled, trace):
    return [(state, reward.mean) for state, reward, _ in compiled.run(parse_trace(trace))]


def test_guards_go_before_a_states_otherwise_and_that_before_anys():
    compiled = machine("""
        start p; final done
        any -> p otherwise reward 1
        q -> r otherwise reward 2
        p, r -> q on a & !b reward 3
        any -> done on b reward 4
    """)
    expected = [("p", 1), ("q", 3), ("r", 2), ("p", 1), ("done", 4), ("done", 0)]
    assert run(compiled, "; a; a; c; b; a") == expected


def test_counters_read_their_value_before_the_step_and_are_forgotten_at_the_end():
    compiled = machine("""
        var n: 0..2 = 0; var odd: bool = false
        start p; final done
        p -> p on a & n < 2 do n = n + 1, odd = n % 2 == 0 reward n
        p -> done on b & !a reward 10 * n
    """)
    assert run(compiled, "a; a; b") == [
        ("p[n=1,odd=true]", 0),
        ("p[n=2,odd=false]", 1),
        ("done", 20),
    ]
    assert len(compiled.states) == 4


def test_rewards():
    compiled = machine(
        """start 0
           0 -> 1 on "G" reward price
           1 -> 0 on gold reward if "G" then triangular(0, 1, gold) else uniform(2, 2)""",
        labels='"G", gold',
        before="def price = uniform(1, gold); const gold = 5",
    )
    paid = [reward for _, reward, _ in compiled.run(parse_trace("G; gold, G; G; gold"))]
    price = Reward.uniform(1, 5)
    assert paid == [price, Reward.triangular(0, 1, 5), price, Reward.constant(2)]


def test_guards_with_one_effect_may_overlap():
    assert len(machine("start p; p -> q on a; p -> q on b").alphabet) == 4


def test_without_a_world_an_overlap_waits_for_its_letter():
    compiled = machine("start p; p -> q on a; p -> r on b")
    assert set(compiled.alphabet.letters) == set(parse_trace("; a; b"))
    with pytest.raises(rmlang.RmlangError, match=r"both fire on \{a, b\}"):
        run(compiled, "c; a, b")
    with pytest.raises(rmlang.RmlangError, match="both fire"):
        compiled.over(Alphabet.of_all_subsets("ab"))


def test_forty_labels_are_not_enumerated():
    steps = "; ".join(f"s{i} -> s{i + 1} on l{i} & l{(i + 1) % 40}" for i in range(40))
    compiled = machine(f"start s0; {steps}", ", ".join(f"l{i}" for i in range(40)))
    assert (len(compiled.states), len(compiled.alphabet)) == (41, 81)


def test_a_used_machine_pickles():
    compiled = machine("var n: 0..1 = 0; start p; p -> p on a reward n do n = 1 - n")
    assert run(pickle.loads(pickle.dumps(compiled)), "a; a") == run(compiled, "a; a")


def test_dfa_advice():
    advice = rmlang.loads("""
        labels { a, b }
        advice d for negative = dfa { start p; accept p; p -> q on a; q -> p on b }
    """).advice["d"]
    state, verdicts = 0, []
    for letter in parse_trace("; a; ; b"):
        state = advice.dfa.next[state, advice.dfa.alphabet.number[letter]]
        verdicts.append(advice.dfa.accepting[state])
    assert (advice.sign, verdicts) == ("negative", [True, False, False, True])


def warnings_of(state, sink):
    body = f"start p; p -> {state} on a & !b; {state} -> p on a; p -> {sink} on b"
    return [one.help for one in rmlang.loads(f"labels {{ a, b }}; machine m {{ {body} }}").warnings]


@pytest.mark.parametrize(
    "pair",
    [
        *("done dnoe", "done Done", "done don", "done donne", "end edn", "carrying carryimg"),
        *("has_key haskey", "has_key has_kye", "gotCoffee gotCofee", "ключи клчюи"),
    ],
)
def test_a_sink_one_slip_from_another_state_is_warned_of(pair):
    state, sink = pair.split()
    assert warnings_of(state, sink) == [f"did you mean `{state}`?"]


@pytest.mark.parametrize(
    "pair",
    [
        *("s1 s2", "q Q", "stage1 stage12", "got_a got_b", "roomA roomB", "has_ab has_ba"),
        *("locked unlocked", "done dead", "fail jail", "win won", "at_1_12 at_11_2"),
    ],
)
def test_an_honest_sink_is_not(pair):
    assert warnings_of(*pair.split()) == []


def test_rounding_error_does_not_keep_a_counter_from_being_whole():
    compiled = machine(
        "var n: 0..9 = 3 * 0.1 * 10; start p; p -> p on a & n < 9 do n = n * 0.1 * 10 + 3"
    )
    assert run(compiled, "a; a") == [("p[n=6]", 0), ("p[n=9]", 0)]
