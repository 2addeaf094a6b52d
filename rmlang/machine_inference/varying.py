"""Rewards that an exact machine could only memorise, with a state for each."""

import numpy as np

from rmlang.diagnostics import Diagnostic
from rmlang.model.alphabet import format_letter
from rmlang.model.sample import Sample

_TIMED_VALUES, _NOISY_VALUES = 6, 12
"""So many different rewards on one letter are more than a task lists."""
_SELDOM_AGAIN = 0.9
_CLOCKED_VALUES, _CLOCKED_STEPS = 4, 12
"""Fewer will do if each step's number has a reward of its own, and so many steps bear that out."""


def varying_rewards(sample: Sample, allows_clocks: bool) -> Diagnostic | None:
    """A machine can count steps, so with `allows_clocks` a reward that follows them passes."""
    if len(np.unique(sample.rewards[sample.rewards != 0])) < _CLOCKED_VALUES:
        return None
    clock = np.arange(len(sample.letters)) - sample.offsets[:-1].repeat(np.diff(sample.offsets))
    paying = np.flatnonzero(sample.rewards)
    paying = paying[np.lexsort((clock[paying], sample.letters[paying]))]
    for steps in np.split(paying, np.flatnonzero(np.diff(sample.letters[paying])) + 1):
        values, changes = np.unique(sample.rewards[steps]), np.diff(sample.rewards[steps])
        is_steady = (changes <= 0).all() or (changes >= 0).all()
        is_timed = is_steady and not changes[np.diff(clock[steps]) == 0].any()
        is_clocked = len(steps) >= _CLOCKED_STEPS and len(values) == len(np.unique(clock[steps]))
        least = _CLOCKED_VALUES if is_clocked else _TIMED_VALUES
        if is_timed and len(values) >= least and not allows_clocks:
            look, cause = (
                "timed",
                "the later the step, the " + ("less", "more")[bool(changes.max() > 0)],
            )
        elif not is_timed and len(values) >= max(_NOISY_VALUES, _SELDOM_AGAIN * len(steps)):
            look, cause = "noisy", "hardly any comes twice"
        else:
            continue
        letter = format_letter(sample.alphabet.letters[sample.letters[steps[0]]])
        return Diagnostic(
            f"the rewards look {look}, so an exact machine would need a state for each",
            notes=(
                f"steps with the labels {letter} were paid {len(values):,} different rewards,"
                f" from {values[0]:.6g} to {values[-1]:.6g}: {cause}",
            ),
            help="use `srmi` without `noise`, which learns their mean"
            + "; or set `max_states` for a machine that counts the steps" * (look == "timed"),
        )
    return None
