import itertools
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.recordings import (
    ENDS,
    Episode,
    Table,
    alphabet_of,
    dense,
    sample_of,
    sequence,
    task,
    words,
)
from rmlang.machine_inference import minimise
from rmlang.machine_inference.evidence.advice import Watch, joined
from rmlang.machine_inference.evidence.prefix_tree import WHOLE, PrefixTree
from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.exact import encoding
from rmlang.machine_inference.hypothesis import Hypothesis
from rmlang.machine_inference.infer import Inference, explain
from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp, Refutation
from rmlang.model.advice import Advice
from rmlang.model.alphabet import Alphabet
from rmlang.model.dfa import Dfa
from rmlang.model.sample import End

AB, ABC = alphabet_of("ab"), alphabet_of("abc")
IDLE = "steps without labels change nothing"


def record(table, count, longest, seed=0, noise=lambda random, mean: mean):
    random = np.random.default_rng(seed)
    episodes = [table.run(word) for word in words(count, len(table.next[0]), longest, random)]
    return [one._replace(rewards=[noise(random, r) for r in one.rewards]) for one in episodes]


def uniform(width):
    return lambda random, mean: mean and mean + random.uniform(-width / 2, width / 2)


def episode(word, rewards, end=End.NONE):
    return Episode(["abc_".index(letter) for letter in word], rewards, end)


def advice(alphabet, moves, accepting, sign="positive", name="hint"):
    return Advice(name, Dfa(alphabet, np.array(moves, np.int32), np.array(accepting, bool)), sign)


def pairs(one, other):
    """The pairs of states that two tables can be in together."""
    reached = [(0, 0)]
    for p, q in reached:
        for pair in zip(one[p], other[q], strict=True):
            if ENDS not in pair and pair not in reached:
                reached.append(pair)
    return reached


def assert_learned(fit, truth, tolerance=0.0):
    table = Table.of(fit.machine)
    assert len(table.next) == len(truth.next)
    for p, q in pairs(table.next, truth.next):
        assert [t == ENDS for t in table.next[p]] == [t == ENDS for t in truth.next[q]]
        assert table.pays[p] == pytest.approx(truth.pays[q], abs=tolerance, rel=0)


def rejected_cells(targets, hint):
    moves = hint.dfa.next.tolist()
    return {
        (p, letter)
        for p, z in pairs(targets, moves)
        for letter, after in enumerate(moves[z])
        if not hint.dfa.accepting[after]
    }


def fits(targets, episodes, noise, hint):
    paid = {}
    for letters, rewards, end in episodes:
        state = 0
        for step, (letter, reward) in enumerate(zip(letters, rewards, strict=True), 1):
            paid.setdefault((state, letter), []).append(reward)
            state, last = targets[state][letter], step == len(letters)
            if not (last and end == End.WORLD) and (state == ENDS) != (last and end == End.MACHINE):
                return False
    if any(max(rewards) - min(rewards) > noise for rewards in paid.values()):
        return False
    forbidden = rejected_cells(targets, hint) if hint else ()
    return all(max(paid.get(cell, [0])) <= noise for cell in forbidden)


def any_fits(states, episodes, noise, hint):
    if not states:
        return False
    rows = list(itertools.product(range(ENDS, states), repeat=2))
    return any(fits(t, episodes, noise, hint) for t in itertools.product(rows, repeat=states))


def small_case(seed, noise, advised):
    random = np.random.default_rng(seed)
    targets = random.choice([ENDS, 0, 0, 1, 1, 2, 2], (3, 2)).tolist()
    truth = Table(targets, random.choice([0.0, 0.0, 1.0, 1.3, -2.0], (3, 2)).tolist())
    hint = advice(AB, random.integers(3, size=(3, 2)), random.random(3) < 0.7) if advised else None
    for state, letter in rejected_cells(targets, hint) if hint else ():
        truth.pays[state][letter] = min(truth.pays[state][letter], 0.0)
    episodes = record(truth, 8, 7, seed, uniform(noise))
    return [e._replace(end=End.WORLD) if random.random() < 0.2 else e for e in episodes], hint


@pytest.mark.parametrize("advised", [False, True])
@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("seed", range(20))
def test_a_growing_sample_gets_the_smallest_compatible_machine(seed, noise, advised):
    episodes, hint = small_case(seed, noise, advised)
    inference = Inference(noise, [hint] if hint else [], prove=True)
    for count in (2, 5, 8):
        fit = inference.fit(sample_of(AB, episodes[:count]))
        table = Table.of(fit.machine)
        assert fits(table.next, episodes[:count], noise, hint)
        assert not any_fits(len(table.next) - 1, episodes[:count], noise, hint)
        assert (fit.minimal, fit.dropped, fit.assumes) == (True, (), ("hint",) * advised)
        for one in episodes[:count]:
            assert table.run(one.letters).rewards == pytest.approx(one.rewards, abs=noise, rel=0)
        for state, letter in rejected_cells(table.next, hint) if hint else ():
            assert table.pays[state][letter] <= noise


@pytest.mark.parametrize("advised", [False, True])
@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("seed", range(20, 30))
def test_the_solvers_agree_with_brute_force(seed, noise, advised):
    episodes, hint = small_case(seed, noise, advised)
    tree = PrefixTree(WHOLE, float(noise))
    tree.read(sample_of(AB, episodes))
    constraints = joined([Watch(hint, AB, noise).constraints] if hint else [], len(AB))
    problem = Problem.of(tree.nodes, constraints, float(noise), None)
    for states in (1, 2, 3):
        answer = encoding.solve(problem, states, np.inf)
        if any_fits(states, episodes, noise, hint):
            hypothesis = Hypothesis(answer, float(noise))
            hypothesis.read(sample_of(AB, episodes))
            assert fits(Table.of(hypothesis.machine(AB, constraints)).next, episodes, noise, hint)
        else:
            assert answer == "none"


def hazardous(table, letter, target):
    for row in table.next:
        row[letter] = target
    return table


def any_order(goals, letters):
    table = Table.idle(2**goals, letters)
    for state, goal in itertools.product(range(2**goals), range(goals)):
        table.next[state][goal] = state | 1 << goal
    table.next[-1][goals], table.pays[-1][goals] = ENDS, 1.0
    return table


def scaled(table, factor, shift=0.0):
    return table._replace(pays=(np.array(table.pays) * factor + shift).tolist())


TASKS = {
    "hazard": ("abcde_", hazardous(sequence([0, 1, 2], 6), 4, ENDS)),
    "reset": ("abcde_", hazardous(sequence([0, 1, 2, 3], 6), 4, 0)),
    "repeats": ("abc_", sequence([0, 0, 1, 0, 0], 4)),
    "any order": ("abcde_", any_order(3, 6)),
    "step cost": ("abc_", sequence([0, 1, 2], 4, cost=-0.1)),
    "all negative": ("abc_", scaled(sequence([0, 1, 2], 4), 1, -3)),
    "tiny": ("abc_", scaled(sequence([0, 1, 2], 4), 1e-14)),
    "huge": ("abc_", scaled(sequence([0, 1, 2], 4), 1e14, 1e14)),
    "streak": ("a_", Table([[1, 0], [2, 0], [0, 0]], [[0, -0.1], [0, -0.1], [5, -0.1]])),
    "right after": (
        "abcde_",
        Table([[1, 0, 0, 0, 0, 0], [1, ENDS, 0, 0, 0, 0]], [[0] * 6, [0, 1, 0, 0, 0, 0]]),
    ),
    "deadline": (
        "ab_",
        Table([[1, 0, 0], [1, 0, 2], [1, 0, 3], [1, 0, 0]], [[0, 0, 0], *[[0, 1, 0]] * 3]),
    ),
    "dense": ("abcd", dense(10, 4, np.random.default_rng(1))),
    "branching": ("abcde", task(7, 5, np.random.default_rng(1))),
}


@pytest.mark.parametrize("name", TASKS)
def test_the_true_machine_is_learned(name):
    names, truth = TASKS[name]
    fit = Inference().fit(sample_of(alphabet_of(names), record(truth, 600, 50)))
    assert_learned(fit, truth)
    empty_loops = "_" in names and all(row[-1] == state for state, row in enumerate(truth.next))
    assert (IDLE in fit.assumes) == empty_loops


@pytest.mark.parametrize("goals", [5, 8, 12])
def test_two_rewarded_episodes_among_many_get_a_small_machine(goals):
    truth = sequence(np.random.default_rng(goals).integers(8, size=goals).tolist(), 8)
    recorded = record(truth, 1500, 7 * goals)
    episodes = [e for e in recorded if not e.end][:200] + [e for e in recorded if e.end][:2]
    table = Table.of(Inference().fit(sample_of(alphabet_of("abcdefgh"), episodes)).machine)
    assert [table.run(one.letters) for one in episodes] == episodes
    assert len(table.next) <= goals


def test_a_shrunk_counterexample_and_its_parts_give_the_whole_sequence():
    goals = [0, 1, 2, 3, 4, 5, 6, 0, 2, 4, 6, 1]
    truth = sequence(goals, 7)
    episodes = [truth.run(goals[:left] + goals[left + 1 :]) for left in range(13)]
    table = Table.of(Inference().fit(sample_of(alphabet_of("abcdefg"), episodes)).machine)
    assert [table.run(one.letters) for one in episodes] == episodes
    assert len(table.next) <= 12


def test_an_unfinished_episode_may_grow_and_bring_new_letters():
    inference = Inference()
    assert inference.fit(sample_of(AB, [episode("ab", [0, 0])])).machine.live_states == 1
    whole = episode("abcb", [0, 0, 0, 1], End.MACHINE)
    assert Table.of(inference.fit(sample_of(ABC, [whole])).machine).run(whole.letters) == whole


def test_no_episodes_give_a_machine_that_pays_nothing():
    assert Table.of(Inference().fit(sample_of(AB, [])).machine) == Table.idle(1, 2)


def test_unseen_steps_pay_the_step_cost_and_a_hazard_is_one_everywhere():
    episodes = [episode("_b_a_b", [-1] * 5 + [5]), episode("bc", [-1, -9], End.MACHINE)]
    machine = Inference().fit(sample_of(alphabet_of("abc_d"), episodes)).machine
    assert machine.ends[:2, 2].all()
    assert machine.means[:2, [2, 4]].tolist() == [[-9, -1], [-9, -1]]


def test_an_untried_mix_of_labels_ignores_those_that_made_no_difference():
    alphabet = Alphabet.of_all_subsets("abx")
    a, b, x = 1, 2, 4
    truth = sequence([a, b], 8)
    episodes = [truth.run(word) for word in ([0, x, b, b + x, a, 0, x, a, b], [b, a, x, b], [b, b])]
    table = Table.of(Inference().fit(sample_of(alphabet, episodes)).machine)
    assert table.run([a + x, b + x]) == Episode([a + x, b + x], [0, 1], End.MACHINE)


def test_the_same_samples_give_the_same_machine():
    sample = sample_of(alphabet_of("abcde"), record(TASKS["branching"][1], 15, 40))
    assert Table.of(Inference().fit(sample).machine) == Table.of(Inference().fit(sample).machine)


def test_minimal_needs_a_proof(monkeypatch):
    sample = sample_of(ABC, record(sequence([0, 1, 2], 3), 100, 10))
    assert Inference().fit(sample).minimal
    monkeypatch.setattr(minimise, "TUNING", replace(minimise.TUNING, prove=1))
    assert not Inference().fit(sample).minimal
    assert Inference(proof_effort=1e5).fit(sample).minimal
    assert Inference(prove=True).fit(sample).minimal


@pytest.mark.parametrize(("gold", "silver", "width"), [(2, 1, 0.4), (2, 1, 1.5), (1.1, 1, 0.4)])
def test_noisy_prices_are_told_apart(gold, silver, width):
    truth = Table([[1, 2, 0], [1, 1, ENDS], [2, 2, ENDS]], [[0] * 3, [0, 0, gold], [0, 0, silver]])
    sample = sample_of(ABC, record(truth, 1000, 12, noise=uniform(width)))
    assert_learned(Inference(width).fit(sample), truth, tolerance=width / 16)


def test_skewed_noise_gives_the_mean_and_not_the_centre():
    def skewed(random, mean):
        return mean and random.triangular(mean - 1 / 3, mean - 1 / 3, mean + 2 / 3)

    truth = sequence([0, 1], 3)
    fit = Inference(1).fit(sample_of(ABC, record(truth, 1000, 12, noise=skewed)))
    assert_learned(fit, truth, tolerance=0.03)


def test_rewards_that_fit_one_interval_are_parted_where_that_costs_no_state():
    truth = Table([[1, 0, 0], [1, 1, 0]], [[0, 0, 0], [5, 0, 0.3]])
    episodes = record(truth, 300, 12, noise=uniform(0.2))
    # Only the small reward shows that `c` resets: the large one never comes after it.
    episodes = [
        one
        for one in episodes
        if not (2 in one.letters and 0 in one.letters[one.letters.index(2) :])
    ]
    fit = Inference(1).fit(sample_of(ABC, episodes))
    assert_learned(fit, truth, tolerance=0.05)


NEEDS_C = advice(ABC, [[0, 0, 1], [1, 1, 1]], [False, True])


def test_refuted_advice_is_reported_once_and_its_states_go():
    inference = Inference(advice=[NEEDS_C])
    episodes = [episode("ca", [0, 1])]
    assert inference.fit(sample_of(ABC, episodes)).machine.live_states == 2
    episodes.append(episode("bba", [0, 0, 1]))
    fit = inference.fit(sample_of(ABC, episodes))
    assert (fit.dropped, fit.assumes) == ((Refutation("hint", 1, 2),), ())
    assert fit.machine.live_states == 1
    assert inference.fit(sample_of(ABC, episodes)).dropped == ()


def test_advice_of_a_whole_sequence_gives_it_from_one_episode():
    goals = [0, 1, 2, 3, 4, 5, 6, 0, 2, 4, 6, 1]
    alphabet, truth = alphabet_of("abcdefg"), sequence(goals, 7)
    moves = [[z + (goals[z : z + 1] == [letter]) for letter in range(7)] for z in range(13)]
    hint = advice(alphabet, moves, [False] * 12 + [True])
    episodes = [one for one in record(truth, 20, 200) if one.end][:1]
    fit = Inference(advice=[hint]).fit(sample_of(alphabet, episodes))
    assert fit.assumes == ("hint",)
    assert fit.machine.live_states == 12


def test_under_noise_a_mean_of_zero_never_refutes_advice_however_skewed():
    random = np.random.default_rng(0)
    rewards = np.where(random.random(20_000) < 0.1, 0.9, -0.1).tolist()
    fit = Inference(1, [NEEDS_C]).fit(sample_of(ABC, [episode("a", [r]) for r in rewards]))
    assert (fit.dropped, fit.assumes) == ((), ("hint",))


def test_under_noise_many_small_rewards_refute_advice_together():
    inference, episodes = Inference(1, [NEEDS_C]), [episode("a", [0.8])] * 200
    assert inference.fit(sample_of(ABC, episodes[:10])).dropped == ()
    assert inference.fit(sample_of(ABC, episodes)).dropped == (Refutation("hint", None),)


def test_advice_that_needs_too_many_states_is_set_aside_and_not_dropped():
    fit = Inference(advice=[NEEDS_C], max_states=1).fit(sample_of(ABC, [episode("ca", [0, 1])]))
    assert isinstance(fit, Fit)
    assert (fit.dropped, fit.assumes) == ((), ())


@pytest.mark.parametrize(("noise", "cause"), [(0, "probably noisy"), (0.1, "probably too small")])
def test_noise_is_named_as_the_cause_of_a_conflict(noise, cause):
    sample = sample_of(ABC, record(sequence([0, 1], 3), 200, 8, noise=uniform(0.4)))
    verdict = Inference(noise).fit(sample)
    one, other = (sample.steps(number) for number in verdict.episodes)
    step = verdict.step
    assert sample.letters[one][: step + 1].tolist() == sample.letters[other][: step + 1].tolist()
    assert abs(sample.rewards[one][step] - sample.rewards[other][step]) > noise
    assert cause in explain(verdict, sample, noise).help


@pytest.mark.parametrize("other", [episode("ab", [0, 2]), episode("ab", [0, 1], End.MACHINE)])
def test_a_missing_label_is_named_as_the_cause_of_a_conflict(other):
    sample = sample_of(AB, [episode("b", [0]), episode("aba", [0, 1, 0]), other])
    verdict = Inference().fit(sample)
    assert verdict == Conflict((1, 2), 1)
    diagnostic = explain(verdict, sample, 0)
    assert "episodes 2 and 3" in diagnostic.message
    assert "no label shows" in diagnostic.help


@pytest.mark.parametrize(
    ("draw", "cause"),
    [(np.random.Generator.random, "noisy"), (lambda random: random.integers(2), "no label shows")],
)
def test_inexplicable_rewards_without_a_shared_prefix_end_the_search(draw, cause):
    random = np.random.default_rng(0)
    episodes = [
        Episode(word, [0] * 15 + [draw(random) for _ in range(15)], End.NONE)
        for word in random.integers(3, size=(60, 30)).tolist()
    ]
    sample = sample_of(ABC, episodes)
    verdict = Inference().fit(sample)
    assert verdict == GaveUp(64)
    assert cause in explain(verdict, sample, 0).help
