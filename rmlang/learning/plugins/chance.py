"""Keeping a user's algorithm repeatable, whichever generator it draws from."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_global_generators = threading.RLock()


@contextmanager
def draws_undone(*generators: np.random.Generator) -> Iterator[None]:
    """What is drawn inside, from these or from the global generators, leaves no trace."""
    python, numpy = random.getstate(), np.random.get_state()
    states = [one.bit_generator.state for one in generators]
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        for one, state in zip(generators, states, strict=True):
            one.bit_generator.state = state


@contextmanager
def globally_seeded(seed: int) -> Iterator[None]:
    """The threads of a Dask worker take turns, as they would for the interpreter anyway."""
    words = np.random.SeedSequence([seed, 3]).generate_state(2).tolist()
    with _global_generators, draws_undone():
        random.seed(words[0])
        np.random.seed(words[1])
        yield
