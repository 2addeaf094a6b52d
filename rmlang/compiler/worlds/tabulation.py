"""A world's dynamics and labels to the tables of an `Mdp`."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmlang import limits
from rmlang.compiler.semantics.terms import Fault, Term
from rmlang.compiler.worlds.dynamics import Codes, Dynamics, LazyColumns, States
from rmlang.compiler.worlds.reachability import reachable
from rmlang.diagnostics import RmlangError, error
from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Floats, Ints, Offsets
from rmlang.model.mdp import GridLayout, Mdp, Variable

_OUTCOMES_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class World:
    """A label's frame holds the variables after the step, those before it, and the action."""

    dynamics: Dynamics
    labels: Mapping[str, Term]
    discount: float
    horizon: int
    layout: GridLayout | None


def tabulate_world(world: World) -> Mdp:
    dynamics, space = world.dynamics, world.dynamics.space
    codes = reachable(dynamics)
    starts = np.searchsorted(codes, dynamics.starts)
    ends = States(space, codes).evaluate(dynamics.end)
    goes_on = ~ends
    goes_on[starts] = True
    sources, actions = np.flatnonzero(goes_on), len(dynamics.actions)
    if len(codes) * actions > limits.WORLD_OUTCOMES:
        raise _too_many_outcomes(dynamics)

    widest = sum(
        prod(max(len(rule.branches) for rule in stage) for stage in stages)
        for stages in dynamics.actions.values()
    )
    batch = max(_OUTCOMES_AT_ONCE // widest, 1024)
    labeller = _Labeller(world, codes)
    offsets = np.zeros(len(codes) * actions + 1, np.int64)
    successors, probabilities, letters, endings, outcomes = [], [], [], [], 0
    for first in range(0, len(sources), batch):
        pair, successor, probability = _outcomes(dynamics, codes, sources[first : first + batch])
        outcomes += len(pair)
        if outcomes > limits.WORLD_OUTCOMES:
            raise _too_many_outcomes(dynamics)
        offsets[pair[0] + 1 : pair[-1] + 2] = np.bincount(pair - pair[0])
        letters.append(labeller.letters(pair // actions, pair % actions, successor))
        successors.append(successor)
        probabilities.append(probability)
        endings.append(ends[successor])

    alphabet, renumbering = labeller.alphabet()
    for part in letters:
        part[:] = renumbering[part]
    return Mdp(
        actions=tuple(dynamics.actions),
        alphabet=alphabet,
        offsets=np.cumsum(offsets, out=offsets),
        successor=_joined(successors),
        probability=_joined(probabilities),
        letter=_joined(letters),
        ends=_joined(endings),
        starts=starts.astype(np.int32),
        start_probability=np.full(len(starts), 1 / len(starts)),
        discount=world.discount,
        horizon=world.horizon,
        variables={
            domain.name: Variable(space.digits(codes, slot), domain.names)
            for slot, domain in enumerate(space.domains)
        },
        grid=world.layout,
    )


def _too_many_outcomes(dynamics: Dynamics) -> RmlangError:
    message = f"this environment has more outcomes than the limit of {limits.WORLD_OUTCOMES:,}"
    return error(message, dynamics.span, notes=["each state, action and next state counts once"])


def _joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """The parts as one array. The list is emptied, to free their memory."""
    whole = np.concatenate(parts)
    parts.clear()
    return whole


def _outcomes(dynamics: Dynamics, codes: Codes, sources: Offsets) -> tuple[Offsets, Ints, Floats]:
    """The (state, action) pair, successor and probability of each outcome, sorted and merged."""
    keys, chances = [], []
    for number, action in enumerate(dynamics.actions):
        found = dynamics.outcomes(codes[sources], action)
        pair = sources[found.origin] * len(dynamics.actions) + number
        keys.append(pair * len(codes) + np.searchsorted(codes, found.codes))
        chances.append(found.probability)
    key = np.concatenate(keys)
    order = np.argsort(key, kind="stable")
    key = key[order]
    firsts = np.flatnonzero(np.diff(key, prepend=-1))
    probability = np.add.reduceat(np.concatenate(chances)[order], firsts)
    pair, successor = np.divmod(key[firsts], len(codes))
    # A sum may be a little off 1, and a certain outcome should be exactly certain.
    probability /= np.bincount(pair - pair[0], probability)[pair - pair[0]]
    return pair, successor.astype(np.int32), probability


class _Labeller:
    """Gives outcomes their letters, numbered as they turn up."""

    def __init__(self, world: World, codes: Codes) -> None:
        self.world, self.codes = world, codes
        self.columns = LazyColumns(lambda slot: world.dynamics.space.column(codes, slot))
        self.numbers: dict[tuple[int, ...], int] = {}
        """Each letter as the positions of its labels."""

    def letters(self, source: Offsets, action: Offsets, successor: Ints) -> Ints:
        dynamics = self.world.dynamics
        count = len(dynamics.space.domains)

        def column(slot: int) -> NDArray[Any]:
            if slot == 2 * count:
                return action
            return self.columns[slot % count][successor if slot < count else source]

        frames = LazyColumns(column)
        holds = np.zeros((len(self.world.labels), len(source)), np.bool_)
        try:
            for position, term in enumerate(self.world.labels.values()):
                holds[position] = term.over(frames, len(source))
        except Fault as fault:
            name = list(dynamics.actions)[action[fault.row]]
            raise States(dynamics.space, self.codes[source], name).error(fault) from None

        # Outcomes with the same labels get the same key. It is renumbered before it overflows.
        key = np.zeros(len(source), np.int64)
        for position, row in enumerate(holds, 1):
            key += key + row
            if position % 32 == 0:
                key = np.unique(key, return_inverse=True)[1]
        _, examples, inverse = np.unique(key, return_index=True, return_inverse=True)
        numbers = [self._number(tuple(np.flatnonzero(holds[:, at]).tolist())) for at in examples]
        return np.array(numbers, np.int32)[inverse]

    def _number(self, letter: tuple[int, ...]) -> int:
        number = self.numbers.setdefault(letter, len(self.numbers))
        if number >= limits.ALPHABET_LETTERS:
            limit = f"the limit of {limits.ALPHABET_LETTERS:,}"
            message = f"this environment yields more different sets of labels than {limit}"
            raise error(message, self.world.dynamics.span)
        return number

    def alphabet(self) -> tuple[Alphabet, Ints]:
        """The letters, smallest first, and the new number of each."""
        labels = tuple(self.world.labels)
        ordered = sorted(self.numbers, key=lambda letter: (len(letter), letter))
        letters = tuple(frozenset(labels[position] for position in one) for one in ordered)
        renumbering = np.argsort([self.numbers[letter] for letter in ordered]).astype(np.int32)
        return Alphabet(labels, letters), renumbering
