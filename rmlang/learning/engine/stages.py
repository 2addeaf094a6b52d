"""Stages: what the agent does in each of its coming episodes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rmlang.learning.engine import records

NEVER = 2**62


class Stage(NamedTuple):
    """One stage of an episode: act on the Q-values of the memory state `role`."""

    role: int
    epsilon: float
    steps: int = NEVER
    """The stage is over after this many."""
    tracks: bool = False
    """Whether the role is a copy of the hypothesis, to be entered at the state now believed."""
    seeks: bool = False
    """Whether the stage is over once the role takes a final step, or has nothing to gain."""
    action: int = -1
    """One to take whatever the Q-values say."""


type Episode = Sequence[Stage]
"""An episode is cut when its last stage is over."""


def encode(episodes: Iterable[Episode]) -> records.Records:
    stages = [
        (*stage, place == len(episode))
        for episode in episodes
        for place, stage in enumerate(episode, 1)
    ]
    return np.array(stages, records.STAGE)
