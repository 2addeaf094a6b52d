"""A machine's rules from a dict of transitions, as a user's code gives them."""

import math
from collections.abc import Collection, Hashable, Mapping
from numbers import Integral, Real
from typing import Any

from rmlang.diagnostics import error
from rmlang.model.alphabet import EMPTY, NAMING_RULE, Alphabet, Letter, can_name_a_label, letter_of
from rmlang.model.reward import ZERO, Reward

_SHAPE = 'write `{(state, labels): (next_state, reward)}`, as in `{(0, "key"): (1, 0.0)}`'


class ListedRules:
    """States that are the numbers from 0 keep them in the table, if 0 is the start."""

    def __init__(
        self, transitions: Mapping[Any, Any], start: Hashable, final: Collection[Hashable]
    ) -> None:
        if not isinstance(transitions, Mapping):
            raise error(f"expected a dict of transitions, not {transitions!r:.60}", help=_SHAPE)
        if isinstance(final, str) or not isinstance(final, Collection):
            raise error(f"`final` is a collection of states, not {final!r:.60}")
        self._steps: dict[tuple[Hashable, Letter], tuple[Hashable, Reward]] = {}
        for source, effect in transitions.items():
            key, step = _transition(source, effect)
            if self._steps.setdefault(key, step) != step:
                raise error(f"two transitions from {key[0]!r:.60} have the labels {sorted(key[1])}")
        ends = (one for (state, _), (target, _) in self._steps.items() for one in (state, target))
        met: list[Any] = list(dict.fromkeys(ends))
        if all(isinstance(state, Integral) for state in met):
            met = sorted(met) if start is not None or 0 in met else met
            start = 0 if start is None and 0 in met else start
        self.start = start if start is not None else next(iter(met), 0)
        self.states = list(dict.fromkeys([self.start, *met]))
        self._final = frozenset(final)
        if self.start in self._final:
            raise error(f"the start, {self.start!r:.60}, is final", help="name another as `start`")
        are_names = all(isinstance(one, str) and one.isidentifier() for one in self.states)
        self._names = {one: one if are_names else f"u{n}" for n, one in enumerate(self.states)}
        self.alphabet = Alphabet((), ()).extended([EMPTY, *(letter for _, letter in self._steps)])

    def step(self, state: Hashable, letter: Letter, /) -> tuple[Hashable, Reward]:
        if state in self._final:
            return state, ZERO
        return self._steps.get((state, letter), (state, ZERO))

    def is_final(self, state: Hashable, /) -> bool:
        return state in self._final

    def name_of(self, state: Hashable, /) -> str:
        return str(self._names[state])


def _transition(
    source: Any, effect: Any
) -> tuple[tuple[Hashable, Letter], tuple[Hashable, Reward]]:
    match source, effect:
        case (state, labels), (Hashable() as target, Real() as paid) if math.isfinite(paid):
            letter = letter_of(labels, "a transition has")
            if not all(map(can_name_a_label, letter)):
                raise error(f"{sorted(letter)!r:.60} are not names of labels", help=NAMING_RULE)
            return (state, letter), (target, Reward.constant(float(paid)))
    raise error(f"`{source!r:.60}: {effect!r:.60}` is not a transition", help=_SHAPE)
