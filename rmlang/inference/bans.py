"""Advice as inference uses it: where it bans a reward, and which step refutes it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rmlang.inference import kernels
from rmlang.inference.observations import NEGATIVE, POSITIVE, Bans, locate, signs, steps_from
from rmlang.inference.verdicts import Refutation
from rmlang.model.advice import Advice
from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Ints
from rmlang.model.sample import Sample

_SIGNS = {"positive": POSITIVE, "negative": NEGATIVE, "nonzero": POSITIVE | NEGATIVE}


def bans_of(advice: Advice, alphabet: Alphabet) -> Bans:
    dfa = advice.dfa.over(alphabet)
    against = _SIGNS[advice.sign] * ~dfa.accepting[dfa.next]
    return Bans(np.zeros(1, np.int32), np.array(dfa.next, np.int32), against.astype(np.int32))


def joined(parts: Sequence[Bans], letters: int) -> Bans:
    starts = np.cumsum([0, *(len(part.next) for part in parts)], dtype=np.int32)[:-1]
    none = np.zeros((0, letters), np.int32)
    moves = [part.next + start for part, start in zip(parts, starts, strict=True)]
    return Bans(starts, np.vstack([none, *moves]), np.vstack([none, *(p.signs for p in parts)]))


def banned_in(table: Ints, flags: Ints, bans: Bans) -> Ints:
    """The signs that advice bans in each cell."""
    banned = np.zeros(table.size, np.int32)
    kernels.ban(table, len(table), flags, bans, banned)
    return banned


def refutation(
    name: str, bans: Bans, sample: Sample, episode: int, noise: float
) -> Refutation | None:
    """The first step, from an episode on, that pays what one advice bans."""
    state = 0
    for start, letters, rewards, _, first in steps_from(sample, int(sample.offsets[episode])):
        visited = np.empty(len(letters), np.int32)
        state = kernels.walk(bans.next, state, letters, first, visited)
        paid = np.flatnonzero(np.abs(rewards) > noise)
        refuting = signs(rewards[paid], rewards[paid], noise) & bans.signs.flat[visited[paid]]
        if refuting.any():
            return Refutation(name, *locate(sample, start + int(paid[refuting > 0][0])))
    return None
