"""The score of a list of rules, and simulated annealing on it.

The score, in nats, is the length of the rules' description plus the surprise of the steps. Each
rule is a *cell*, whose steps share a prediction. The steps that match no rule share one too.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmlang.jit import inline, lean_kernel
from rmlang.model.arrays import Bools, Floats, Ints, Offsets

SOURCE, NEED, BAN, TARGET, AFTER = 0, 1, 2, 3, 4
"""A rule's columns. NEED and BAN are sets of labels, as bits. A rule with AFTER is a deadline: it
takes a step that no guard does, once that many have passed in its source."""
ANY = STAY = -1
RULES, STATES = 0, 1
NO_RIVAL = np.full(4, np.inf)
MOST_RULES, MOST_STATES, MOST_LABELS = 160, 40, 62
WENT_ON, ENDED, UNOBSERVED = range(3)
"""What a step shows of the machine's ending."""

_CONCENTRATION = 0.3
"""Of the Dirichlet prior on a cell's outcomes: low, since most cells always do the same."""
_MEAN_WEIGHT, _SHAPE, _SCALE = 0.05, 1.0, 0.4
"""The normal-inverse-gamma prior on noisy rewards, in units of their pooled variance. A cell's mean
may lie several deviations off the pooled one."""
_STATE_PRICE, _RULE_PRICE = 2.0, 1.0
_SINK_PRICE = 4.0
"""A state without rules pays for one, or it would be the cheapest way to memorise a mistake."""
_ANY_PRICE, _BAN_PRICE = 0.5, 0.3
"""They break ties as people write tasks: for one state, and by what holds."""
_NEVER = 1 << 40


SENSED_STATES = 16
"""The most under unreliable labels. A constant, so that the forward pass vectorises."""
_OWN_SHARE, _COMMON = 0.2, 0.08
"""A cell shows something of its own if this share of its steps is left once the usual outcomes are
taken out. That is judged by the outcomes that are at least so common."""
_EARLY, _EARLY_GAIN, _EARLY_LOSS = 6, 0.3, 6.0
"""On the first sixth of the episodes, a longer description must gain these nats, and any other may
lose those, for the rest to be worth a pass."""
_UNUSUAL = 12.0
"""Nats by which a cell's counts must differ from the usual, for it not to be chance."""
_OUTCOME_PRICE, _LEAST_CHANCE = 3.0, 1e-3


class Sensors(NamedTuple):
    """For unreliable labels. Where they are reliable, there are no `letters`."""

    letters: Offsets
    wrong: Floats
    """The chance that what a letter shows of a label is wrong, by [letter, label]."""
    first_pair: Offsets
    """A pair is a letter with a kind of step. They are ordered by letter."""
    kind_of_pair: Offsets
    pair_of_step: Offsets
    usual: Floats
    """The chance of each kind of step where nothing happens."""
    predictions: Floats
    """For each cell: the chance of each kind, and last the share of its steps that are its own."""
    matrices: NDArray[np.float32]
    """For each pair, by [state, next state]. Two more hold the beliefs."""


class Steps(NamedTuple):
    labels: Offsets
    """As bits."""
    kind: Ints
    """The ending, times the number of categories of reward, plus the category."""
    value: Floats
    """The reward, as a normal score within its category."""
    offsets: Offsets
    labelled: Offsets
    """`labels` without the zeros. `place` leads from there to the step, and `first_from` back."""
    place: Offsets
    first_from: Offsets
    is_noisy: Bools
    """For each category."""
    totals: Floats
    """What all steps together add to a cell: counts by kind, then sums and squares by category."""
    prior: Floats
    """Pooled frequencies: of categories where the episode does not end, then where it does; and
    of going on and of ending."""
    label_count: int
    longest: int
    sensors: Sensors


class Machine(NamedTuple):
    rules: Offsets
    size: Offsets
    """Indexed by RULES and STATES."""
    costs: Floats
    """The description, the surprise, the steps whose outcome is not their cell's commonest, and
    under unreliable labels the surprise of the early episodes."""


class Scratch(NamedTuple):
    cells: Floats
    """Laid out as `Steps.totals` is, for each rule and then for the steps without one."""
    order: Ints
    """For each state, its rules in the order in which they are tried, and then -1."""
    triggers: Offsets
    """For each state: the labels that its rules need, or -1 if one needs none; and its deadline."""
    number: Ints
    random: Offsets
    work: Offsets


class Move(IntEnum):
    ADD_RULE = 0
    ADD_OTHERWISE = 1
    DROP_RULE = 2
    REPLACE_GUARD = 3
    ADD_LITERAL = 4
    DROP_LITERAL = 5
    CHANGE_SOURCE = 6
    CHANGE_TARGET = 7
    SWAP_GUARDS = 8
    REORDER = 9
    MERGE_STATES = 10
    INSERT_GOAL = 11
    SPLIT_RULE = 12
    COPY_TARGET = 13
    BRANCH = 14
    ALLOW_OTHER_ORDER = 15
    READ_LABEL_EARLIER = 16
    SPLIT_WAYS = 17
    ADD_GOAL_IN_ANY_ORDER = 18
    SET_DEADLINE = 19


@inline
def _below(scratch: Scratch, count: int) -> int:
    bits = np.uint64(scratch.random[0]) * np.uint64(6364136223846793005) + np.uint64(1)
    scratch.random[0] = np.int64(bits)
    return int(np.int64(bits >> np.uint64(33)) * count >> 31)


@inline
def _bit_count(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count


@inline
def _one_of(bits: int, scratch: Scratch) -> int:
    for _ in range(_below(scratch, _bit_count(bits))):
        bits &= bits - 1
    return bits & -bits


@inline
def _retire(rules: Offsets, index: int) -> None:
    """It will take no step, so scoring drops it."""
    rules[index, NEED], rules[index, AFTER] = 1 << MOST_LABELS, 0


@inline
def _rank(rule: Offsets) -> int:
    """Guards come first, then a deadline, a state's own `otherwise`, and that of any state."""
    if rule[NEED] | rule[BAN]:
        return 0
    return 1 if rule[AFTER] else 2 if rule[SOURCE] != ANY else 3


@lean_kernel
def arrange(machine: Machine, scratch: Scratch) -> None:
    """Fill in `order` and `triggers`."""
    rules, order, triggers, filled = machine.rules, scratch.order, scratch.triggers, scratch.number
    states = machine.size[STATES]
    for state in range(states):
        filled[state], triggers[state, 0], triggers[state, 1] = 0, 0, _NEVER
    for rank in range(4):
        for index in range(machine.size[RULES]):
            if _rank(rules[index]) != rank:
                continue
            source = rules[index, SOURCE]
            for state in range(max(source, 0), states if source == ANY else source + 1):
                order[state, filled[state]] = index
                filled[state] += 1
                if rank == 1:
                    triggers[state, 1] = min(triggers[state, 1], rules[index, AFTER])
                else:
                    triggers[state, 0] |= rules[index, NEED] if rules[index, NEED] else -1
    for state in range(states):
        order[state, filled[state]] = -1


@inline
def _match(rules: Offsets, order: Ints, state: int, labels: int, elapsed: int) -> int:
    """The rule that takes the step, which is the `elapsed`-th in its state, or -1."""
    for at in range(order.shape[1]):
        index = int(order[state, at])
        if index < 0:
            break
        need = rules[index, NEED]
        if labels & (need | rules[index, BAN]) == need and rules[index, AFTER] <= elapsed:
            return index
    return -1


@lean_kernel
def match_all(
    machine: Machine, scratch: Scratch, state: int, elapsed: int, labels: Offsets, found: Ints
) -> None:
    """After `arrange`: the rule for each of these sets of labels."""
    for index in range(len(labels)):
        found[index] = _match(machine.rules, scratch.order, state, labels[index], elapsed)


@inline
def _tally(steps: Steps, machine: Machine, scratch: Scratch) -> None:
    rules, cells, triggers = machine.rules, scratch.cells, scratch.triggers
    count, categories = machine.size[RULES], len(steps.is_noisy)
    for index in range(count):
        for column in range(cells.shape[1]):
            cells[index, column] = 0
    labelled, matched = steps.labelled, 0
    for episode in range(len(steps.offsets) - 1):
        step, end = steps.offsets[episode], steps.offsets[episode + 1]
        state, entered = 0, step
        while step < end:
            needed = triggers[state, 0]
            if needed != -1:
                stop = min(end, max(step, entered + triggers[state, 1] - 1))
                at, last = np.uint64(steps.first_from[step]), np.uint64(steps.first_from[stop])
                while at < last and not labelled[at] & needed:
                    at += np.uint64(1)
                step = steps.place[at] if at < last else stop
                if step == end:
                    break
            index = _match(rules, scratch.order, state, steps.labels[step], step - entered + 1)
            matched += 1
            if index >= 0:
                kind = steps.kind[step]
                cells[index, kind] += 1
                value = steps.value[step]
                if value:
                    kind -= categories * ((kind >= categories) + (kind >= 2 * categories))
                    cells[index, 3 * categories + kind] += value
                    cells[index, 4 * categories + kind] += value * value
                if rules[index, TARGET] != STAY:
                    state, entered = rules[index, TARGET], step + 1
            step += 1
    for column in range(cells.shape[1]):
        left = steps.totals[column]
        for index in range(count):
            left -= cells[index, column]
        cells[count, column] = left
    scratch.work[0] += len(labelled) + 12 * matched + 350 * count + 1500


@inline
def _drawn(prior: float, count: float) -> float:
    return math.lgamma(_CONCENTRATION * prior + count) - math.lgamma(_CONCENTRATION * prior)


@inline
def _surprise(steps: Steps, cell: Floats) -> tuple[float, float, float]:
    """The cell's surprise, its steps, and those that are not of its commonest outcome."""
    categories, prior = len(steps.is_noisy), steps.prior
    surprise = went_on = ended = unobserved = commonest = 0.0
    for category in range(categories):
        on, over = cell[category], cell[ENDED * categories + category]
        unseen = cell[UNOBSERVED * categories + category]
        count = on + over + unseen
        if not count:
            continue
        went_on, ended, unobserved = went_on + on, ended + over, unobserved + unseen
        commonest = max(commonest, max(on, over) + unseen)
        if on + unseen:
            surprise -= _drawn(prior[category], on + unseen)
        if over:
            surprise -= _drawn(prior[categories + category], over)
        if steps.is_noisy[category]:
            total, squares = cell[3 * categories + category], cell[4 * categories + category]
            weight, shape = _MEAN_WEIGHT + count, _SHAPE + count / 2
            scale = _SCALE + max(squares - total * total / weight, 0.0) / 2
            surprise += shape * math.log(scale) - _SHAPE * math.log(_SCALE)
            surprise += math.log(weight / _MEAN_WEIGHT) / 2
            surprise += math.lgamma(_SHAPE) - math.lgamma(shape)
    count = went_on + ended + unobserved
    if count:
        surprise += _drawn(1.0, went_on + unobserved) + _drawn(1.0, ended)
        surprise += _drawn(1.0, went_on + ended)
        surprise -= _drawn(prior[-2], went_on) + _drawn(prior[-1], ended)
    return surprise, count, count - commonest


@inline
def _copy_rule(rules: Offsets, source: int, into: Offsets, target: int) -> None:
    for column in range(5):
        into[target, column] = rules[source, column]


@inline
def _drop_unused(machine: Machine, scratch: Scratch) -> None:
    """Number the states in the order of their first mention. Only those reached have any."""
    rules, number = machine.rules, scratch.number
    for state in range(machine.size[STATES]):
        number[state] = -1
    number[0], states = 0, 1
    for index in range(machine.size[RULES]):
        for column in (SOURCE, TARGET):
            state = rules[index, column]
            if state >= 0:
                if number[state] < 0:
                    number[state], states = states, states + 1
                rules[index, column] = number[state]
    machine.size[STATES] = states


@inline
def _predict(sensors: Sensors, cells: Floats, count: int) -> float:
    """What a cell has counted is its own outcomes mixed with the usual ones, which wrong labels
    brought in. Those are taken out. Returns the price of stating what is left."""
    usual, predictions, price = sensors.usual, sensors.predictions, 0.0
    for cell in range(count + 1):
        total = left = evidence = 0.0
        for kind in range(len(usual)):
            total += cells[cell, kind]
        mixed_in = total
        for kind in range(len(usual)):
            if usual[kind] > _COMMON:
                mixed_in = min(mixed_in, (cells[cell, kind] + 0.5) / usual[kind])
        for kind in range(len(usual)):
            predictions[cell, kind] = max(cells[cell, kind] - mixed_in * usual[kind], 0.0)
            left += predictions[cell, kind]
            if cells[cell, kind]:
                evidence += cells[cell, kind] * math.log(cells[cell, kind] / total / usual[kind])
        has_own = (
            cell < count
            and total - mixed_in > _OWN_SHARE * total
            and evidence > _UNUSUAL
            and left > 0
        )
        for kind in range(len(usual)):
            own = predictions[cell, kind] / left + _LEAST_CHANCE
            predictions[cell, kind] = own if has_own else usual[kind]
        predictions[cell, -1] = 1 - mixed_in / total if has_own else 0.0
        price += _OUTCOME_PRICE * has_own
    return price


@inline
def _fill_matrices(steps: Steps, machine: Machine, scratch: Scratch) -> None:
    sensors, rules, order = steps.sensors, machine.rules, scratch.order
    for state in range(machine.size[STATES]):
        read = 0
        for at in range(order.shape[1]):
            if order[state, at] < 0:
                break
            read |= rules[order[state, at], NEED] | rules[order[state, at], BAN]
        for letter in range(len(sensors.letters)):
            first, last, right = sensors.first_pair[letter], sensors.first_pair[letter + 1], 1.0
            for pair in range(first, last):
                for target in range(SENSED_STATES):
                    sensors.matrices[pair, state, target] = 0
            for label in range(steps.label_count):
                right -= sensors.wrong[letter, label] * (read >> label & 1)
            for label in range(-1, steps.label_count):
                if label >= 0 and not read >> label & 1:
                    continue
                flipped = 1 << label if label >= 0 else 0
                chance = sensors.wrong[letter, label] if label >= 0 else max(right, 0.0)
                index = _match(rules, order, state, sensors.letters[letter] ^ flipped, 1)
                cell = index if index >= 0 else machine.size[RULES]
                moves = index >= 0 and rules[index, TARGET] != STAY
                target = rules[index, TARGET] if moves else state
                for pair in range(first, last):
                    shown = sensors.predictions[cell, sensors.kind_of_pair[pair]]
                    sensors.matrices[pair, state, target] += chance * shown


@lean_kernel
def _sensed(steps: Steps, machine: Machine, scratch: Scratch, most_early: float) -> float:
    """The surprise by the forward algorithm, which knows no deadlines. It is infinite if that of
    the early episodes is above `most_early`."""
    sensors, states = steps.sensors, machine.size[STATES]
    for index in range(machine.size[RULES]):
        if machine.rules[index, AFTER] or states > SENSED_STATES:
            return math.inf
    arrange(machine, scratch)
    price, matrices = _predict(sensors, scratch.cells, machine.size[RULES]), sensors.matrices
    surprise, episodes = 0.0, len(steps.offsets) - 1
    scratch.work[0] += 60 * len(sensors.letters) * states
    _fill_matrices(steps, machine, scratch)
    belief, later = matrices[-1, 0], matrices[-2, 0]
    for episode in range(episodes):
        if episode == episodes // _EARLY:
            machine.costs[3] = surprise
            if surprise > most_early:
                return math.inf
        for state in range(SENSED_STATES):
            belief[state] = state == 0
        end = steps.offsets[episode + 1]
        scratch.work[0] += (end - steps.offsets[episode]) * (12 + 2 * states)
        for step in range(steps.offsets[episode], end):
            matrix = matrices[np.uint64(sensors.pair_of_step[step])]
            for target in range(SENSED_STATES):
                later[target] = 0
            for state in range(states):
                weight = belief[state]
                for target in range(SENSED_STATES):
                    later[target] += weight * matrix[state, target]
            for state in range(SENSED_STATES):
                belief[state] = later[state]
            if step & 3 == 3 or step == end - 1:  # Single precision lasts for a few steps.
                total = np.float32(1e-30)
                for state in range(states):
                    total += belief[state]
                surprise -= math.log(total)
                for state in range(SENSED_STATES):
                    belief[state] = belief[state] / total + np.float32(1e-12)
    return price + surprise


@lean_kernel
def score(steps: Steps, machine: Machine, scratch: Scratch, rival: Floats) -> None:
    """Fill in the machine's `costs`, and drop the rules and states that no step uses. A forward
    pass is given up where the machine is plainly no match for those of the `rival`."""
    arrange(machine, scratch)
    _tally(steps, machine, scratch)
    rules, count = machine.rules, machine.size[RULES]
    kept, surprise, misfits = 0, 0.0, 0.0
    for index in range(count + 1):
        own, seen, wrong = _surprise(steps, scratch.cells[index])
        surprise, misfits = surprise + own, misfits + wrong
        if seen and index < count:
            _copy_rule(rules, index, rules, kept)
            for column in range(scratch.cells.shape[1]):
                scratch.cells[kept, column] = scratch.cells[index, column]
            kept += 1
    machine.size[RULES] = kept
    _drop_unused(machine, scratch)
    states = machine.size[STATES]
    description = _STATE_PRICE * states + kept * (_RULE_PRICE + math.log(states + 1))
    has_rules = scratch.number
    for state in range(states):
        has_rules[state] = 0
    for index in range(kept):
        if rules[index, SOURCE] != ANY:
            has_rules[rules[index, SOURCE]] = 1
    for state in range(1, states):
        description += _SINK_PRICE * (1 - has_rules[state])
    for index in range(kept):
        literals = _bit_count(rules[index, NEED] | rules[index, BAN])
        description += literals * math.log(2 * steps.label_count)
        description += _BAN_PRICE * _bit_count(rules[index, BAN])
        description += _ANY_PRICE * (rules[index, SOURCE] == ANY)
        if rules[index, AFTER]:
            description += _STATE_PRICE + 2 * math.log(rules[index, AFTER])
    if len(steps.sensors.letters):
        allowed = -_EARLY_GAIN if description > rival[0] + _RULE_PRICE else _EARLY_LOSS
        surprise, misfits = _sensed(steps, machine, scratch, rival[3] + allowed), 1.0
    machine.costs[0], machine.costs[1], machine.costs[2] = description, surprise, misfits


@inline
def _copy(machine: Machine, into: Machine) -> None:
    for index in range(machine.size[RULES]):
        _copy_rule(machine.rules, index, into.rules, index)
    into.size[RULES], into.size[STATES] = machine.size[RULES], machine.size[STATES]
    for index in range(len(into.costs)):
        into.costs[index] = machine.costs[index]


@lean_kernel
def _add(machine: Machine, at: int, source: int, need: int, ban: int, target: int) -> None:
    rules = machine.rules
    if machine.size[RULES] == len(rules):
        return
    for index in range(machine.size[RULES], at, -1):
        _copy_rule(rules, index - 1, rules, index)
    rules[at, SOURCE], rules[at, NEED], rules[at, BAN] = source, need, ban
    rules[at, TARGET], rules[at, AFTER] = target, 0
    machine.size[RULES] += 1


@lean_kernel
def _inherit(machine: Machine, state: int, heir: int, but: int, resets_only: bool) -> None:
    """Give `heir` a copy of a state's rules."""
    rules = machine.rules
    for index in range(machine.size[RULES]):
        is_wanted = index != but and (not resets_only or rules[index, TARGET] <= 0)
        if rules[index, SOURCE] == state and is_wanted and machine.size[RULES] < len(rules):
            _copy_rule(rules, index, rules, machine.size[RULES])
            rules[machine.size[RULES], SOURCE] = heir
            machine.size[RULES] += 1


@lean_kernel
def _label(steps: Steps, machine: Machine, scratch: Scratch) -> int:
    """As a bit. Often it is one that a rule reads already, as most labels may be idle."""
    if machine.size[RULES] and not _below(scratch, 3):
        index = _below(scratch, machine.size[RULES])
        if machine.rules[index, NEED] | machine.rules[index, BAN]:
            return _one_of(machine.rules[index, NEED] | machine.rules[index, BAN], scratch)
    return 1 << _below(scratch, steps.label_count)


@lean_kernel
def _double(machine: Machine, scratch: Scratch, first: int, last: int, label: int) -> bool:
    """The states from `first` up to `last` each get a twin, for when `label` has been seen. The
    newest state waits for it."""
    rules, count, twin = machine.rules, machine.size[RULES], scratch.number
    waiting = machine.size[STATES] - 1
    if last < 0 or last == first:
        return False
    for state in range(waiting):
        twin[state] = -1
    twin[first], size, before = waiting + 1, waiting + 2, 0
    while size > before:
        before = size
        for index in range(count):
            source, target = rules[index, SOURCE], rules[index, TARGET]
            is_inside = source != ANY and twin[source] >= 0 and target > 0 and target != last
            if is_inside and twin[target] < 0:
                twin[target], size = size, size + 1
    if size > MOST_STATES or 2 * count + size > len(rules):
        return False
    machine.size[STATES] = size
    for index in range(count):
        source, target = rules[index, SOURCE], rules[index, TARGET]
        if source != ANY and twin[source] >= 0:
            _copy_rule(rules, index, rules, machine.size[RULES])
            rules[machine.size[RULES], SOURCE] = twin[source]
            if target == last:
                rules[index, TARGET] = waiting
            elif target > 0:
                rules[machine.size[RULES], TARGET] = twin[target]
            machine.size[RULES] += 1
    for state in range(waiting):
        if twin[state] >= 0:
            _add(machine, machine.size[RULES], state, label, 0, twin[state])
    _add(machine, machine.size[RULES], waiting, label, 0, last)
    return True


@lean_kernel
def _read_earlier(machine: Machine, scratch: Scratch, index: int, holds: bool) -> bool:
    """A label that the rule's target reads is read by the rule instead, and the newest state
    remembers that it held, or did not."""
    rules, new, old, read = machine.rules, machine.size[STATES] - 1, machine.rules[index, TARGET], 0
    for other in range(machine.size[RULES]):
        if rules[other, SOURCE] == old:
            read |= rules[other, NEED] | rules[other, BAN]
    if not read or rules[index, SOURCE] == old:
        return False
    label = _one_of(read, scratch)
    _inherit(machine, old, new, -1, False)
    for other in range(machine.size[RULES]):
        if rules[other, SOURCE] in (old, new):
            if rules[other, BAN if (rules[other, SOURCE] == new) == holds else NEED] & label:
                _retire(rules, other)
            else:
                rules[other, NEED] &= ~label
                rules[other, BAN] &= ~label
    need, ban = rules[index, NEED] | label * holds, rules[index, BAN] | label * (not holds)
    _add(machine, index, rules[index, SOURCE], need, ban, new)
    return True


@lean_kernel
def _split_ways(machine: Machine, scratch: Scratch, first: int, label: int) -> bool:
    """From `first`, the label leads to a copy of a few states from there on, which can then become
    another way to the rest."""
    rules, count, twin = machine.rules, machine.size[RULES], scratch.number
    size = machine.size[STATES]
    for state in range(size):
        twin[state] = -1
    twin[first], most = size - 1, min(size + _below(scratch, 3), MOST_STATES)
    for _ in range(2):
        for index in range(count):
            source, target = rules[index, SOURCE], rules[index, TARGET]
            is_next = source != ANY and twin[source] >= 0 and target > 0 and twin[target] < 0
            if is_next and size < most:
                twin[target], size = size, size + 1
    if 2 * count >= len(rules):
        return False
    machine.size[STATES] = size
    for index in range(count):
        source, target = rules[index, SOURCE], rules[index, TARGET]
        if source != ANY and twin[source] >= 0:
            later = twin[target] if target > 0 and twin[target] >= 0 else target
            _add(
                machine,
                machine.size[RULES],
                twin[source],
                rules[index, NEED],
                rules[index, BAN],
                later,
            )
    _add(machine, 0, first, label, 0, twin[first])
    return True


@lean_kernel
def _grow(steps: Steps, machine: Machine, scratch: Scratch, move: int) -> bool:
    """The moves that add a state. Returns whether the move could be made."""
    rules, count, new = machine.rules, machine.size[RULES], machine.size[STATES]
    index, state = _below(scratch, count), _below(scratch, new)
    label, variant = _label(steps, machine, scratch), _below(scratch, 4)
    source, need, ban = rules[index, SOURCE], rules[index, NEED], rules[index, BAN]
    target = rules[index, TARGET]
    machine.size[STATES] += 1
    if move == Move.INSERT_GOAL:
        for other in range(count):
            if rules[other, SOURCE] == state or (other == index and source == ANY and variant):
                rules[other, SOURCE] = new
        if variant == 3:
            _inherit(machine, new, state, -1, True)
        _add(machine, machine.size[RULES], state, label, 0, new)
        if not _below(scratch, 3):  # Either of two goals.
            _add(machine, machine.size[RULES], state, _label(steps, machine, scratch), 0, new)
    elif move == Move.ADD_GOAL_IN_ANY_ORDER:
        first = state if variant == 0 or source == ANY else 0 if variant == 1 else source
        return _double(machine, scratch, first, target, label)
    elif move == Move.SPLIT_RULE:
        source = state if source == ANY else source
        if variant & 1:
            _inherit(machine, source, new, index, _below(scratch, 2) == 0)
        rules[index, SOURCE] = new if variant & 2 else source
        if variant & 2:
            _add(machine, machine.size[RULES], source, label, 0, new)
        else:
            rules[index, TARGET] = new
            _add(machine, machine.size[RULES], new, label, 0, target)
    elif move == Move.COPY_TARGET:
        original = target if target != STAY else state if source == ANY else source
        _inherit(machine, original, new, -1, False)
        if variant < 2:
            _add(machine, index, source, need | label, ban & ~label, new)
        else:
            rules[index, TARGET] = new
            if variant == 3:
                _add(machine, 0, new, label, 0, _below(scratch, new + 1) - 1)
    elif move == Move.READ_LABEL_EARLIER:
        return target != STAY and _read_earlier(machine, scratch, index, variant > 0)
    elif move == Move.SPLIT_WAYS:
        return _split_ways(machine, scratch, state if variant == 0 else 0, label)
    elif move == Move.BRANCH:
        if variant == 0:
            _inherit(machine, state, new, -1, False)
        if variant == 1:
            need, ban, target = _label(steps, machine, scratch), 0, _below(scratch, 2) - 1
        _add(machine, machine.size[RULES], state, label, 0, new)
        _add(machine, 0, new, need, ban, target)
    else:
        later = index
        for offset in range(count):
            if rules[(state + offset) % count, SOURCE] == target:
                later = (state + offset) % count
        if source == ANY or target == STAY or later == index:
            return False
        _add(machine, count, source, rules[later, NEED], rules[later, BAN], new)
        _add(machine, count + 1, new, need, ban, rules[later, TARGET])
    return True


@lean_kernel
def _change(steps: Steps, machine: Machine, scratch: Scratch, move: int) -> bool:
    """The other moves. Returns whether the move could be made."""
    rules, count, states = machine.rules, machine.size[RULES], machine.size[STATES]
    label, state = _label(steps, machine, scratch), _below(scratch, states)
    other, variant = _below(scratch, states + 1) - 1, _below(scratch, 4)
    if move <= Move.ADD_OTHERWISE:
        source, target = ANY if not _below(scratch, 4) else state, other if variant else STAY
        at = 0 if _below(scratch, 2) else count
        _add(machine, at, source, label if move == Move.ADD_RULE else 0, 0, target)
        return True
    if move == Move.SET_DEADLINE:
        for index in range(count):
            if rules[index, AFTER] and variant:
                rules[index, AFTER] = max(rules[index, AFTER] + _below(scratch, 7) - 3, 2)
                return True
        _add(machine, count, state, 0, 0, other if variant & 1 else 0)
        longest = 4 << _below(scratch, 5)
        rules[machine.size[RULES] - 1, AFTER] = 2 + _below(scratch, min(longest, steps.longest))
        return True
    if move == Move.MERGE_STATES:
        index = _below(scratch, max(count, 1))
        if count and variant and rules[index, SOURCE] != ANY:
            state, other = rules[index, SOURCE], rules[index, TARGET]
        if other in (STAY, state):
            return False
        loser = state if variant == 1 else other if variant == 2 else -2
        for index in range(count):
            joins = rules[index, SOURCE] == state and rules[index, TARGET] == other
            if joins or rules[index, SOURCE] == loser:
                _retire(rules, index)
            for column in (SOURCE, TARGET):
                if rules[index, column] == max(state, other):
                    rules[index, column] = min(state, other)
        return True
    if not count:
        return False
    index, second = _below(scratch, count), _below(scratch, count)
    rule = rules[index]
    if move == Move.DROP_RULE:
        _retire(rules, index)
    elif move == Move.CHANGE_TARGET:
        rule[TARGET] = other
    elif move == Move.CHANGE_SOURCE:
        rule[SOURCE] = state if variant & 1 or rule[AFTER] else ANY
        for twin in range(count):
            is_alike = rules[twin, NEED] == rule[NEED] and rules[twin, BAN] == rule[BAN]
            if not (rule[SOURCE] == ANY and variant and is_alike and twin != index):
                continue
            if rules[twin, TARGET] in (rule[TARGET], STAY) or not _below(scratch, 2):
                _retire(rules, twin)
    elif rule[AFTER] or rules[second, AFTER]:
        return False
    elif move == Move.REPLACE_GUARD:
        rule[NEED], rule[BAN] = label, 0
    elif move == Move.ADD_LITERAL:
        if (rule[NEED] | rule[BAN]) & label:
            return False
        if variant == 3:  # A cell of its own for a special case.
            _add(machine, index, rule[SOURCE], rule[NEED] | label, rule[BAN], rule[TARGET])
        else:
            rule[NEED if variant else BAN] |= label
    elif move == Move.DROP_LITERAL:
        bits = rule[NEED] | rule[BAN]
        if not bits:
            return False
        label = _one_of(bits, scratch)
        rule[NEED], rule[BAN] = rule[NEED] & ~label, rule[BAN] & ~label
    elif index == second:
        return False
    else:
        for column in range(5):
            if move == Move.REORDER or column in (NEED, BAN):
                rule[column], rules[second, column] = rules[second, column], rule[column]
    return True


class Prices(NamedTuple):
    """What annealing minimises, at a temperature of 1, is the sum of these times the costs."""

    description: float
    surprise: float
    misfit: float


@inline
def _energy(machine: Machine, prices: Prices) -> float:
    costs = machine.costs
    return float(
        prices.description * costs[0] + prices.surprise * costs[1] + prices.misfit * costs[2]
    )


@inline
def _unrolled_states(machine: Machine) -> int:
    states = machine.size[STATES]
    for index in range(machine.size[RULES]):
        states += max(machine.rules[index, AFTER] - 1, 0)
    return int(states)


@lean_kernel
def anneal(
    steps: Steps,
    machines: tuple[Machine, Machine, Machine, Machine],
    scratch: Scratch,
    moves: Ints,
    prices: Prices,
    most_states: int,
    patience: int,
    until_work: int,
) -> int:
    """`machines` are the current one, room for a trial, the best by the score, and the best that
    has no misfit. It stops after `patience` moves without a new least energy, or at `until_work`.
    Returns the patience that is left."""
    current, trial, best, exact = machines
    least, left = _energy(current, prices), patience
    while left and scratch.work[0] < until_work:
        _copy(current, trial)
        move, left = moves[_below(scratch, len(moves))], left - 1
        if Move.INSERT_GOAL <= move <= Move.ADD_GOAL_IN_ANY_ORDER:
            has_room = trial.size[RULES] > 0 and trial.size[STATES] < MOST_STATES
            is_made = has_room and _grow(steps, trial, scratch, move)
        else:
            is_made = _change(steps, trial, scratch, move)
        if not is_made:
            continue
        score(steps, trial, scratch, current.costs)
        if _unrolled_states(trial) > most_states:
            continue
        total = trial.costs[0] + trial.costs[1]
        if total < best.costs[0] + best.costs[1] - 1e-6:
            _copy(trial, best)
        if not trial.costs[2] and total < exact.costs[0] + exact.costs[1] - 1e-6:
            _copy(trial, exact)
        energy, luck = _energy(trial, prices), (1 + _below(scratch, 1 << 30)) / (1 << 30)
        if energy < _energy(current, prices) - math.log(luck):
            _copy(trial, current)
            if energy < least - 1:
                least, left = energy, patience
    return left
