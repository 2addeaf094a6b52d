"""Episodes as a real log has them: with idle labels, mistakes, noise and unreliable labels.

Generator seeds below 200 are for tuning.
"""

import itertools
from typing import NamedTuple

import numpy as np

from benchmarks.recordings import ENDS, Table, sequence, task
from rmlang.model.machine import RewardMachine

GOALS = "abcdef"
HAZARD, NONE = len(GOALS), len(GOALS) + 1
_LETTERS = [*({goal} for goal in GOALS), {"x"}, set()]
_CHANCES = [*[0.1] * len(GOALS), 0.005, 0.395]
_IDLE_CHANCE, _LONGEST = 0.15, 120

type Step = tuple[frozenset[str], float, bool, bool]


class Flaws(NamedTuple):
    episodes: int = 300
    idle_labels: int = 0
    mistakes: float = 0
    """The share of episodes with one wrong reward, or one missed label that mattered."""
    deviation: float = 0
    """Of normal noise on every step's reward."""
    missed: float = 0
    imagined: float = 0


def generated(seed: int) -> Table:
    """In turn: a sequence, one that loops, goals in any order, two ways, and a tree of subgoals.
    Each has 4 to 8 states, and half of those that end have a hazard."""
    random = np.random.default_rng([seed, 0])
    states, letters = int(random.integers(4, 9)), len(_LETTERS)
    goals = random.permutation(len(GOALS)).tolist()
    word = np.cumsum(random.integers(1, len(GOALS), states)) % len(GOALS)
    match seed % 5:
        case 0 | 1:
            table = sequence(word.tolist(), letters)
            table.next[-1][word[-1]] = ENDS if seed % 5 == 0 else 0
        case 2:
            table = sequence([*goals[:1], *goals[1:2], *word[: states - 3].tolist()], letters)
            table.next.append([states - 1] * letters)
            table.pays.append([0.0] * letters)
            table.next[0][goals[1]], table.next[-1][goals[0]] = states - 1, 2
        case 3:
            table = sequence([goals[0], *word[: states - 2].tolist()], letters)
            table.next.append([states - 1] * letters)
            table.pays.append([0.0] * letters)
            table.next[0][goals[1]], table.next[-1][goals[2]] = states - 1, states // 2
        case _:
            tree = task(states, len(GOALS), random)
            table = Table.idle(states, letters)
            for state, column in itertools.product(range(states), range(len(GOALS))):
                table.next[state][column] = tree.next[state][column]
                table.pays[state][column] = tree.pays[state][column]
    if seed % 5 != 1 and random.random() < 0.5:
        for row in table.next:
            row[HAZARD] = ENDS
    return table


def recorded(truth: Table, flaws: Flaws, seed: int) -> list[list[Step]]:
    random = np.random.default_rng([seed, 1])
    names = np.array([*GOALS, "x", *(f"idle{number}" for number in range(flaws.idle_labels))])
    wrong = set(random.choice(flaws.episodes, round(flaws.mistakes * flaws.episodes), False))
    episodes = []
    for number in range(flaws.episodes):
        word = random.choice(len(_LETTERS), random.integers(1, _LONGEST + 1), p=_CHANCES)
        letters, paid, end = truth.run(word.tolist())
        rewards, count = np.array(paid), len(letters)
        holds = random.random((count, len(names))) < _IDLE_CHANCE
        holds[:, :NONE] = np.array(letters)[:, None] == np.arange(NONE)
        if number in wrong:
            moving = _moving_steps(truth, letters)
            if moving and random.random() < 0.5:
                holds[random.choice(moving), :NONE] = False
            else:
                step = random.integers(count)
                rewards[step] = 1 - rewards[step]
        holds ^= random.random(holds.shape) < np.where(holds, flaws.missed, flaws.imagined)
        rewards += flaws.deviation * random.standard_normal(count)
        episodes.append(
            [
                (frozenset(names[row].tolist()), reward, bool(end) and at == count, False)
                for at, (row, reward) in enumerate(zip(holds, rewards.tolist(), strict=True), 1)
            ]
        )
    return episodes


def with_rare_reward(seed: int) -> list[list[Step]]:
    """Three goals in order, and a side branch of one to three more that pays 5. Only 3 of the 300
    episodes finish that."""
    truth, state = sequence([0, 1, 2], len(_LETTERS)), 1
    *way, last = [3, 4, 5, 3][: 2 + seed % 3]
    for goal in way:
        truth.next[state][goal] = len(truth.next)
        state = len(truth.next)
        truth.next.append([0, state, 0, *[state] * (len(_LETTERS) - 3)])
        truth.pays.append([0.0] * len(_LETTERS))
    truth.next[state][last], truth.pays[state][last] = ENDS, 5.0
    episodes = recorded(truth, Flaws(1500), seed)
    rare, usual = ([one for one in episodes if (one[-1][1] == 5) == side] for side in (True, False))
    return [*usual[:100], *rare[:3], *usual[100:297]]


def is_true(machine: RewardMachine, truth: Table, tolerance: float = 0.2) -> bool:
    """Whether the two agree on every trace of true letters, whatever idle labels come with them."""
    idle = [name for name in machine.alphabet.labels if name.startswith("idle")]
    mixes = [[], idle, *([name] for name in idle)]
    pairs = [(0, 0)]
    for own, true in pairs:
        for (letter, labels), mix in itertools.product(enumerate(_LETTERS), mixes):
            if labels == {"x"} and "x" not in machine.alphabet.labels:
                continue
            following, reward, ends = machine.step(own, {*labels, *mix})
            target = truth.next[true][letter]
            if ends != (target == ENDS) or abs(reward - truth.pays[true][letter]) > tolerance:
                return False
            if not ends and (following, target) not in pairs:
                pairs.append((following, target))
    return machine.live_states <= len(truth.next)


def _moving_steps(truth: Table, letters: list[int]) -> list[int]:
    state, found = 0, []
    for step, letter in enumerate(letters):
        found += [step] * (truth.next[state][letter] != state)
        state = truth.next[state][letter]
    return found
