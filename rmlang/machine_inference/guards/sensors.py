"""The score of rules whose labels are now and then missed or imagined.

Counting alone then favours extra states, as they predict such a sensor better. Here the forward
algorithm sums over what the labels may really have been, with one wrong label in a step at most.
"""

import math
from typing import NamedTuple

import numpy as np

from rmlang.jit import lean_kernel
from rmlang.machine_inference.guards import kernels
from rmlang.machine_inference.guards.kernels import AFTER, BAN, NEED, STAY, TARGET
from rmlang.machine_inference.guards.rules import Rules
from rmlang.machine_inference.guards.scoring import Scorer
from rmlang.machine_inference.guards.search import SIMPLIFYING_MOVES
from rmlang.model.arrays import Floats, Ints, Offsets

_MISSED = (0.0, 0.002, 0.007, 0.02, 0.05, 0.1, 0.2, 0.3)
_IMAGINED = (0.0, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.06)
"""The rates that are tried, for all labels alike. The score is flat enough between them."""
_RATES_PRICE = 5.0
"""Nats, to state the two."""
_PRIOR_STEPS = 0.3
_NEGLIGIBLE = 1e-7
_NEIGHBOURS_DRAWN, _NEIGHBOURS_SCORED, _ROUNDS = 400, 12, 25
"""Counting is cheap, so it picks the simpler rules that are worth a forward pass."""


class Reading(NamedTuple):
    rules: Rules
    score: float
    missed: float
    imagined: float
    cells: Floats
    """As `Scratch.cells`, with each step shared among the rules that may have taken it."""


def with_unreliable_labels(scorer: Scorer, candidates: list[Rules]) -> Reading | None:
    """The best rules under this score, or None if the labels seem reliable."""
    candidates = [scorer.scored(one) for one in candidates if not one.rows[:, AFTER].any()]
    if not candidates:
        return None
    reliable = min((_reading(scorer, one, 0, 0) for one in candidates), key=_score)
    first = min(candidates, key=lambda one: one.description)
    best = _with_best_rates(scorer, _reading(scorer, first, _MISSED[3], _IMAGINED[2]))
    rates = best.missed, best.imagined
    best = min((_reading(scorer, one, *rates) for one in candidates), key=_score)
    if not any(rates):
        return None
    tried: set[bytes] = set()
    for _ in range(_ROUNDS):
        readings = (_reading(scorer, one, *rates) for one in _simpler(scorer, best.rules, tried))
        if not (better := next((one for one in readings if one.score < best.score), None)):
            if (better := _with_best_rates(scorer, best)) is best:
                break
        best, rates = better, (better.missed, better.imagined)
    return best if best.score + _RATES_PRICE < reliable.score else None


def _score(reading: Reading) -> float:
    return reading.score


def _with_best_rates(scorer: Scorer, best: Reading) -> Reading:
    for axis, grid in enumerate((_MISSED, _IMAGINED)):
        for direction in 1, -1:
            rates = [best.missed, best.imagined]
            while 0 <= (place := grid.index(rates[axis]) + direction) < len(grid):
                rates[axis] = grid[place]
                if (other := _reading(scorer, best.rules, *rates)).score >= best.score:
                    break
                best = other
    return best


def _simpler(scorer: Scorer, rules: Rules, tried: set[bytes]) -> list[Rules]:
    found = {}
    for move in np.resize(SIMPLIFYING_MOVES, _NEIGHBOURS_DRAWN).tolist():
        machine = rules.loaded()
        if kernels.simplify(scorer.steps, machine, scorer.scratch, move):
            other = scorer.scored(Rules.unloaded(machine, rules.labels))
            key = other.rows.tobytes()
            if other.description < rules.description and key not in tried:
                found[key] = other
    best = sorted(found, key=lambda key: found[key].score)[:_NEIGHBOURS_SCORED]
    tried.update(best)
    return [found[key] for key in best]


def _reading(scorer: Scorer, rules: Rules, missed: float, imagined: float) -> Reading:
    """What each cell predicts starts from the counts, and takes one step of EM."""
    steps, machine, scratch = scorer.steps, rules.loaded(), scorer.scratch
    kernels.score(steps, machine, scratch)
    cells = scratch.cells[: len(rules.rows) + 1].copy()
    used = int(np.bitwise_or.reduce(rules.rows[:, NEED] | rules.rows[:, BAN], initial=0))
    masks, letter_of_mask = np.unique(scorer.masks & used, return_inverse=True)
    letters = letter_of_mask[scorer.mask_of_step].astype(np.int32)
    chances = _chances_of_rules(scorer, rules, masks, np.bincount(letters), missed, imagined)
    letter, state, cell = np.nonzero(chances)
    target = np.append(rules.rows[:, TARGET], STAY)[cell]
    firsts = np.searchsorted(letter * rules.states + state, np.arange(chances[..., 0].size + 1))
    ways = firsts, cell, np.where(target == STAY, state, target), chances[letter, state, cell]
    surprise = 0.0
    for is_first in True, False:
        predictions = _predictions(steps, cells, sharpen=is_first and bool(missed or imagined))
        cells = np.zeros_like(cells)
        room = np.zeros((3, max(rules.states, len(cells))))
        surprise = _forward(steps, letters, rules.states, *ways, *predictions, cells, room)
    price = len(cells) * math.log(len(letters)) / 4
    return Reading(rules, rules.description + price + surprise, missed, imagined, cells)


def _chances_of_rules(
    scorer: Scorer, rules: Rules, masks: Offsets, counts: Offsets, missed: float, imagined: float
) -> Floats:
    """By [letter as seen, state, cell]. Bayes' rule turns the rates into chances of being wrong."""
    bits = 1 << np.flatnonzero([name in rules.used_labels for name in rules.labels])
    holds = masks[:, None] & bits > 0
    seen = np.clip(counts @ holds / counts.sum(), 1e-6, 1 - 1e-6)
    real = np.clip((seen - imagined) / (1 - missed - imagined), seen / 10, 1)
    wrong = np.where(holds, (1 - real) * imagined / seen, real * missed / (1 - seen)).clip(0, 0.9)
    odds = np.column_stack([np.ones(len(masks)), wrong / (1 - wrong)])
    truths = np.column_stack([masks, masks[:, None] ^ bits]).ravel()
    chances = np.zeros((len(masks), rules.states, len(rules.rows) + 1))
    machine, found = rules.loaded(), np.empty(len(truths), np.int32)
    kernels.arrange(machine, scorer.scratch)
    for state in range(rules.states):
        kernels.match_all(machine, scorer.scratch, state, 1, truths, found)
        places = np.arange(len(masks))[:, None], state, found.reshape(odds.shape)
        np.add.at(chances, places, odds / odds.sum(axis=1, keepdims=True))
    return chances


def _predictions(steps: kernels.Steps, cells: Floats, sharpen: bool) -> tuple[Floats, ...]:
    """For each cell: the chance of each kind of step, and each category's mean and variance."""
    categories = len(steps.is_noisy)
    counts = cells[:, : 3 * categories].reshape(-1, 3, categories)
    sums, squares = np.split(cells[:, 3 * categories :], 2, axis=1)
    each = counts.sum(axis=1)
    means = sums / (each + _PRIOR_STEPS)
    variances = ((squares - means * sums).sum(axis=0) + 1) / (each.sum(axis=0) + 1)
    pooled = steps.totals[: 3 * categories] / steps.totals[: 3 * categories].sum()
    if sharpen:  # The counts include what the wrong labels did.
        counts = np.where(counts == counts.max(axis=(1, 2), keepdims=True), counts, counts / 10)
    chances = counts + _PRIOR_STEPS * pooled.reshape(3, categories)
    chances[:, kernels.UNOBSERVED] = chances.sum(axis=1)
    totals = chances[:, kernels.UNOBSERVED].sum(axis=1)
    return chances.reshape(len(cells), -1) / totals[:, None], means, variances


@lean_kernel
def _forward(
    steps: kernels.Steps,
    letters: Ints,
    states: int,
    firsts: Offsets,
    cell_of: Offsets,
    target_of: Offsets,
    chance_of: Floats,
    chances: Floats,
    means: Floats,
    variances: Floats,
    cells: Floats,
    room: Floats,
) -> float:
    """The surprise of the steps. `cells` gets each step, shared by what was known just after it."""
    belief, later, taken = room[0], room[1], room[2]
    categories, surprise = len(variances), 0.0
    for episode in range(len(steps.offsets) - 1):
        for state in range(states):
            belief[state] = state == 0
        for step in range(steps.offsets[episode], steps.offsets[episode + 1]):
            kind, value, total = steps.kind[step], steps.value[step], 0.0
            category = kind % categories
            for state in range(states):
                if belief[state] < _NEGLIGIBLE:
                    continue
                row = letters[step] * states + state
                for way in range(firsts[row], firsts[row + 1]):
                    cell = cell_of[way]
                    weight = belief[state] * chance_of[way] * chances[cell, kind]
                    if steps.is_noisy[category]:
                        squared = (value - means[cell, category]) ** 2 / variances[category]
                        weight *= math.exp(-min(squared, 60.0) / 2)
                    later[target_of[way]] += weight
                    taken[cell] += weight
                    total += weight
            surprise -= math.log(total)
            if steps.is_noisy[category]:
                surprise += math.log(variances[category]) / 2
            for state in range(states):
                belief[state], later[state] = later[state] / total, 0.0
            for cell in range(len(cells)):
                if taken[cell]:
                    share, taken[cell] = taken[cell] / total, 0.0
                    cells[cell, kind] += share
                    cells[cell, 3 * categories + category] += share * value
                    cells[cell, 4 * categories + category] += share * value * value
    return surprise
