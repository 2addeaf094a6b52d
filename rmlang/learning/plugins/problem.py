"""What a user's algorithm knows before its first step."""

from dataclasses import dataclass

import numpy as np

from rmlang.model.advice import Advice
from rmlang.model.machine import RewardMachine


@dataclass(frozen=True, eq=False)
class Problem:
    states: int | None
    """How many the world has, numbered from 0. None where they are numbered as they are met."""
    actions: int
    discount: float
    horizon: int
    steps: int
    """How many the run may take."""
    advice: tuple[Advice, ...]
    random: np.random.Generator
    """Seeded by the run's seed."""
    machine: RewardMachine | None
    """None unless the algorithm was registered with `sees_machine=True`."""
