"""Why no machine explains a sample, in words."""

from collections.abc import Sequence

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Diagnostic
from rmlang.machine_inference.evidence.steps import flags_of, locate, step_count
from rmlang.machine_inference.kernels import clash
from rmlang.machine_inference.observations import ENDED, WENT_ON
from rmlang.machine_inference.verdicts import Conflict, GaveUp
from rmlang.model.alphabet import format_letter
from rmlang.model.arrays import Floats, Offsets
from rmlang.model.sample import End, Sample

_SHOWN_STEPS = 12
_MANY_VALUES = 8
_ROUNDING = 1e-6
"""Above the error of single precision, relative to the largest reward."""
_CAPPED = "the task may need more states: raise `max_states`, or leave it out"
_MISSING_LABEL = "the rewards probably depend on something that no label shows: add a label for it"


def conflict_at(sample: Sample, step: int, noise: float) -> Conflict:
    """The conflict that a step of the sample has with an earlier episode."""
    episode, place = locate(sample, step)
    alike = _alike(sample, episode, place)
    rewards, flags = _outcomes(sample, alike, place)
    own = int(np.searchsorted(alike, episode))
    low, high = np.minimum(rewards, rewards[own]), np.maximum(rewards, rewards[own])
    other = alike[clash(low, high, flags | flags[own], noise)][0]
    return Conflict((int(other), episode), place)


def explain(
    verdict: Conflict | GaveUp, sample: Sample, noise: float, names: Sequence[str] = ()
) -> Diagnostic:
    """Episodes go by their `names`, or else by their numbers from 1."""
    if isinstance(verdict, GaveUp):
        return _explain_giving_up(verdict, sample, noise)
    step, pair = verdict.step, np.array(verdict.episodes)
    one, other = (names[episode] if names else str(episode + 1) for episode in pair)
    rewards, flags = _outcomes(sample, pair, step)
    start = int(sample.offsets[pair[0]])
    shown = sample.letters[start + max(step + 1 - _SHOWN_STEPS, 0) : start + step + 1]
    trace = "… " * (step >= _SHOWN_STEPS) + " ".join(
        map(format_letter, sample.alphabet.trace(shown))
    )
    if flags[0] | flags[1] == WENT_ON | ENDED:
        ended, went_on = (one, other) if flags[0] == ENDED else (other, one)
        difference = f"episode {ended} ends there, and episode {went_on} goes on"
        cause = (
            "the ending probably depends on something that no label shows: add a label for it,"
            " or mark it as a time-out if it is one"
        )
    else:
        first, second = (f"{reward:.12g}" for reward in rewards)
        difference = f"episode {one} is paid {first} there, and episode {other} is paid {second}"
        letter = sample.letters[start + step]
        paid = _outcomes(sample, _alike(sample, int(pair[0]), step), step)[0]
        cause = (
            _rounding(sample, paid, noise)
            or _noise_cause(_paid_on(sample, letter), noise, paid)
            or _unsure(noise, paid)
        )
    return Diagnostic(
        f"no reward machine explains episodes {one} and {other}:"
        f" they have the same labels up to step {step + 1}, but differ there",
        help=cause,
        notes=(f"their labels are {trace}", difference),
    )


def _explain_giving_up(verdict: GaveUp, sample: Sample, noise: float) -> Diagnostic:
    letters = np.unique(sample.letters[: step_count(sample)])
    values = {letter: _paid_on(sample, letter) for letter in letters.tolist()}
    letter = max(values, key=lambda letter: len(values[letter]))
    paid = values[letter]
    notes, is_capped = [], verdict.states < limits.INFERRED_STATES
    if len(paid) > 1:
        notes.append(
            f"steps with the labels {format_letter(sample.alphabet.letters[letter])} are paid"
            f" {len(paid):,} different rewards, from {paid[0]:.6g} to {paid[-1]:.6g}"
        )
    notes.append(
        "the search ran out of budget, which is no proof: a machine whose rewards are rare is"
        " easier to find from many short episodes, and a larger one needs `max_states`"
    )
    return Diagnostic(
        f"found no reward machine of up to {verdict.states}"
        f" state{'s' * (verdict.states != 1)} that explains the episodes",
        help=_noise_cause(paid, noise) or (_CAPPED if is_capped else _MISSING_LABEL),
        notes=tuple(notes),
    )


def _rounding(sample: Sample, paid: Floats, noise: float) -> str | None:
    dust = _ROUNDING * float(np.abs(sample.rewards[: step_count(sample)]).max())
    if noise or np.ptp(paid) > dust:
        return None
    return f"the rewards differ only by rounding: allow for that with a `noise` of {dust:.0e}"


def _noise_cause(values: Floats, noise: float, clashing: Floats | None = None) -> str | None:
    """Blames noise if a letter's distinct rewards look drawn from a range that is too wide."""
    if len(values) < _MANY_VALUES:
        return None
    gaps = np.diff(values)
    # A gap that chance does not explain parts the rewards of different transitions.
    parts = np.split(values, np.flatnonzero(gaps > 8 * np.log(len(values)) * np.median(gaps)) + 1)
    if clashing is not None:
        parts = [part for part in parts if part[0] <= clashing.min() <= clashing.max() <= part[-1]]
    width = max((float(np.ptp(part)) for part in parts), default=0.0)
    if noise == 0:
        return _noisy(noise, width or float(np.ptp(values)))
    return _noisy(noise, width) if width > noise else _MISSING_LABEL


def _unsure(noise: float, paid: Floats) -> str:
    """With few rewards to go by: round ones, or one that recurs, are not noise."""
    values = np.unique(paid)
    noisy = _noisy(noise, float(np.ptp(paid)))
    drawn = sum(float(f"{value:.4g}") != value for value in values.tolist())
    if drawn > 1 and (noise == 0 or np.ptp(paid) < 2 * noise):
        return f"{noisy}; or else a label is missing"
    return f"{_MISSING_LABEL}; or else {noisy}"


def _noisy(noise: float, width: float) -> str:
    if noise:
        return f"`noise` = {noise:g} is probably too small: the rewards vary by {width:.3g} or more"
    return (
        "the rewards are probably noisy: set `noise` to the full width of their noise,"
        f" here {width:.3g} or more (in a spec, with `srmi` in place of `jirp`)"
    )


def _paid_on(sample: Sample, letter: int) -> Floats:
    """The distinct rewards that a letter has been paid, in order."""
    steps = step_count(sample)
    return np.unique(sample.rewards[:steps][sample.letters[:steps] == letter])


def _alike(sample: Sample, episode: int, step: int) -> Offsets:
    """The episodes that have the same labels as one, up to and including a step."""
    starts = sample.offsets[:-1]
    alike = np.flatnonzero(np.diff(sample.offsets) > step)
    for place in range(step + 1):
        alike = alike[
            sample.letters[starts[alike] + place] == sample.letters[starts[episode] + place]
        ]
    return alike


def _outcomes(sample: Sample, episodes: Offsets, step: int) -> tuple[Floats, Offsets]:
    """The reward and the flags of one step in each of some episodes."""
    steps = sample.offsets[episodes] + step
    ends = np.where(steps + 1 == sample.offsets[episodes + 1], sample.ends[episodes], End.NONE)
    return sample.rewards[steps], flags_of(ends)
