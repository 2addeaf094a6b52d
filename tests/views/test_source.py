import itertools
import random

import numpy as np
import pytest

import rmlang
from rmlang.model.alphabet import EMPTY, Alphabet
from rmlang.model.machine import RewardMachine
from rmlang.model.reward import ZERO, Reward
from rmlang.model.transition_tables import reachable
from rmlang.syntax.lalr import spellings
from rmlang.views.automata import guards
from rmlang.views.automata.edges import edges
from rmlang.views.automata.source import dfa_source, guard_source, machine_source
from tests.formula_oracles import ltl_text, random_ltl, random_regex

ALL = Alphabet.of_all_subsets("abcd")
REWARDS = [
    ZERO,
    ZERO,
    Reward.constant(-0.1),
    Reward.uniform(0.1 + 0.2, 1e22),
    Reward.triangular(-1e-9, 1 / 3, 2),
    Reward.normal(-1 / 3, 1e-7),
    Reward.bernoulli(1 / 3),
    Reward.bernoulli(0.1, -0.7),
]


def table_machine(alphabet, targets, rewards=None, names=None, final=()):
    states = range(len(targets))
    rewards = rewards or [[ZERO] * len(alphabet)] * len(targets)
    names = tuple(names or (f"s{state}" for state in states))
    ends = np.isin(states, final)
    return RewardMachine("m", alphabet, names, ends, np.array(targets, np.int32), rewards)


def random_machine(rng):
    alphabet = Alphabet(ALL.labels, tuple(rng.sample(ALL.letters, rng.choice([2, 5, 9, 16]))))
    targets = [[rng.randrange(4) for _ in alphabet.letters] for _ in range(3)]
    rewards = [
        [rng.choice(REWARDS[: rng.randint(2, len(REWARDS))]) for _ in row] for row in targets
    ]
    targets.append([3] * len(alphabet))
    rewards.append([ZERO] * len(alphabet))
    return table_machine(alphabet, targets, rewards, final=[3])


def pasted(machine):
    labels = ", ".join(f'"{label}"' for label in machine.alphabet.labels)
    return rmlang.loads(f"labels {{ {labels} }}\n{machine_source(machine)}").machines["m"]


def test_exactly_one_guard_holds_on_every_label_set_and_it_is_the_right_one():
    rng = random.Random(0)
    for _ in range(150):
        machine = random_machine(rng)
        for row in edges(machine.alphabet, machine.next, range(3), machine.rewards):
            texts = [guard_source(edge.guard, machine.alphabet.labels) for edge in row]
            python = str.maketrans({"!": "not ", "&": "and", "|": "or"})
            tests = [compile(text.translate(python), "guard", "eval") for text in texts]
            for letter in ALL.letters:
                values = {"true": True} | {label: label in letter for label in ALL.labels}
                (edge,) = (one for one, test in zip(row, tests, strict=True) if eval(test, values))
                if (number := machine.alphabet.number.get(letter)) is not None:
                    assert edge.target == machine.next[edge.source, number]
                    assert edge.reward == machine.rewards[edge.source][number]


def test_random_machines_paste_back_and_mean_the_same():
    rng = random.Random(1)
    for _ in range(40):
        machine = random_machine(rng)
        copy = pasted(machine).over(ALL)
        for _ in range(20):
            trace = rng.choices(machine.alphabet.letters, k=6)
            assert list(copy.run(trace)) == list(machine.run(trace)), machine_source(machine)


def test_a_machine_reads_as_a_person_would_write_it():
    singles = [frozenset([name]) for name in ("key", "door", "lava", "noise")]
    alphabet = Alphabet(("key", "door", "lava", "noise"), (EMPTY, *singles, frozenset(["#mark"])))
    cost, prize = Reward.constant(-0.01), Reward.uniform(0.9, 1.1)
    rewards = [[ZERO] * 6, [cost, cost, prize, ZERO, cost, cost], [ZERO] * 6, [ZERO] * 6]
    targets = [[0, 1, 0, 3, 0, 0], [1, 1, 2, 3, 1, 1], [2] * 6, [3] * 6]
    names = ["s0", "free[banked=1]", "done", "burnt"]
    assert machine_source(table_machine(alphabet, targets, rewards, names, [2, 3]), "learned") == (
        "machine learned {\n"
        "  start s0\n"
        "  final done, burnt\n"
        "\n"
        "  s0            -> free_banked_1 on key & !lava\n"
        "  free_banked_1 -> done          on door & !lava reward uniform(0.9, 1.1)\n"
        "  free_banked_1 -> free_banked_1 otherwise reward -0.01\n"
        "  any           -> burnt         on lava\n"
        "}"
    )


def test_awkward_names_paste_back():
    words = sorted({word for word in spellings().values() if word.isidentifier()})
    assert "otherwise" in words
    names = [
        *words,
        "any",
        "true",
        "false",
        "old",
        "s[n=-1]",
        "s[n=1]",
        "s_n_1",
        "3",
        "x y",
        "G",
        "café",
    ]
    letters = tuple(frozenset([name]) for name in names)
    for name, letter in zip(names, letters, strict=True):
        alphabet = Alphabet((name,), (EMPTY, letter))
        rewards = [[ZERO, ZERO], [ZERO, Reward.constant(1)]]
        copy = pasted(table_machine(alphabet, [[0, 1], [1, 0]], rewards, [name, name]))
        assert [reward.mean for _, reward, _ in copy.run([letter, EMPTY, letter])] == [0, 0, 1]
    ring = [[(state + 1) % len(names)] for state in range(len(names))]
    copy = pasted(table_machine(Alphabet(("a",), (EMPTY,)), ring, names=names))
    assert len(reachable(copy.next)) == len(names)


@pytest.mark.parametrize("notation", ["regex", "ltl"])
def test_printed_dfas_parse_back_to_the_same_language(notation):
    rng = random.Random(2)
    for _ in range(50):
        if notation == "ltl":
            dfa = rmlang.ltl(ltl_text(random_ltl(rng, 3)))
        else:
            dfa = rmlang.regex(random_regex(rng, 3)[0])
        copy = rmlang.loads(f"labels {{ a, b }}\n{dfa_source(dfa, 'x', 'negative')}").advice["x"]
        assert copy.dfa.differs_from(dfa) is None
        assert (copy.sign, copy.dfa.states) == ("negative", dfa.states)


def test_guards_are_factored():
    assert "q0 -> q1 on (a | b) & (c | d) & !e\n" in dfa_source(
        rmlang.regex(".* [(a|b) & !e & (c|d)]")
    )


def test_no_test_in_what_is_left_over_can_be_dropped():
    def holds(guard, letter, forced=None, path=()):
        if forced and path == forced[0]:
            return forced[1]
        if isinstance(guard, guards.Test):
            return (guard.label in letter) != guard.absent
        parts = (holds(one, letter, forced, (*path, at)) for at, one in enumerate(guard.parts))
        return all(parts) if guard.op == "&" else any(parts)

    def paths(guard, path=()):
        if isinstance(guard, guards.Test):
            return [path]
        return [found for at, one in enumerate(guard.parts) for found in paths(one, (*path, at))]

    rng = random.Random(3)
    letters = [{label for label in range(4) if bits >> label & 1} for bits in range(16)]
    for _ in range(300):
        chosen = (rng.sample(range(4), rng.randint(1, 4)) for _ in range(rng.randint(1, 6)))
        cubes = [frozenset(guards.Test(rng.random() < 0.5, n) for n in one) for one in chosen]
        left = [not any(all(holds(t, one) for t in cube) for cube in cubes) for one in letters]
        if any(left):
            guard = guards.none_of(cubes)
            assert [holds(guard, one) for one in letters] == left
            for forced in itertools.product(paths(guard), (False, True)):
                assert [holds(guard, one, forced) for one in letters] != left, cubes
