"""`rmlang.infer`: a machine from recorded episodes."""

import functools
import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from os import PathLike
from typing import Any, NamedTuple

from rmlang import limits
from rmlang.diagnostics import Diagnostic, RmlangError, did_you_mean, error, warning
from rmlang.files.traces import Traces, read_traces, traces_of
from rmlang.machine_inference.plugged import METHODS, Method, PluggedInference
from rmlang.machine_inference.time_outs import TimeOuts, time_outs
from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp, Refutation
from rmlang.model.advice import Advice
from rmlang.model.alphabet import EMPTY
from rmlang.model.dfa import Dfa
from rmlang.model.languages import Language
from rmlang.model.machine import RewardMachine
from rmlang.model.sample import Sample
from rmlang.model.settings import OWN_INFERENCE
from rmlang.model.spec import Spec
from rmlang.views.automata.source import machine_source
from rmlang.views.layout import counted
lazy from rmlang.api.load import load
lazy from rmlang.machine_inference.for_logs import EFFORT, fit_log
lazy from rmlang.machine_inference.hypothesis import states_under
lazy from rmlang.machine_inference.infer import Inference, explain

type AdviceSource = (
    str | PathLike[str] | Spec | Advice | Dfa | Iterable[Advice | Dfa] | Mapping[str, Advice | Dfa]
)

_MORE_NOISE = 1.1
_EPISODES_NAMED, _UNEXPLAINED_NAMED = 5, 20
_MARK_TIME_OUTS = "say which episodes timed out with `truncated`: 1 on their last step, else 0"


class Place(NamedTuple):
    episode: str
    step: int
    """From 1."""


@dataclass(frozen=True, eq=False, repr=False)
class Inferred:
    machine: RewardMachine
    minimal: bool
    """Whether it is proved that no smaller machine fits, given `assumes`."""
    assumes: tuple[str, ...]
    dropped_advice: tuple[str, ...]
    warnings: tuple[Diagnostic, ...]
    found: tuple[str, ...] = ()
    """What the episodes are like: "exact rewards" or "noisy rewards", and perhaps "a few mistakes"
    or "unreliable labels"."""
    unexplained: tuple[Place, ...] = ()

    @property
    def states(self) -> int:
        """Without the final state."""
        return self.machine.live_states

    @property
    def source(self) -> str:
        """A `machine` block to paste into a spec."""
        return machine_source(self.machine)

    def __repr__(self) -> str:
        proof = "proved minimal" if self.minimal else "not proved minimal"
        assumed = "".join(f"# Assumes: {one}\n" for one in self.assumes)
        found = f"# Found: {' and '.join(self.found)}\n" * bool(self.found)
        return f"# {counted(self.states, 'state')}, {proof}.\n{found}{assumed}{self.source}"


def infer(
    traces: str | PathLike[str] | Iterable[Iterable[Sequence[Any]]],
    *,
    noise: float | None = None,
    advice: AdviceSource = (),
    max_states: int | None = None,
    prove: bool = False,
    exact: bool = False,
    method: str = OWN_INFERENCE,
) -> Inferred:
    """Learn a small machine that explains a traces file, or episodes given as lists of steps.

    A step is `(labels, reward)`, optionally followed by `done` and `truncated`. `noise` is the full
    width of the reward noise, if it is known. `advice` may be a spec or its path, which stands for
    all its advice. `exact` insists that every step fits. `prove` does too, and insists on a proof
    that no smaller machine does, however long that takes.
    `method` names a function that was registered with `@rmlang.inference`.
    """
    _check_numbers(width := 0 if noise is None else noise, max_states)
    given, plugged = _advice(advice), _method(method)
    recorded = read_traces(traces) if isinstance(traces, str | PathLike) else traces_of(traces)
    if plugged:
        plugged.refuse_unless_taken(advice=given)
        return _by_method(PluggedInference(plugged, width, given, max_states, prove), recorded)

    # Bad input is refused before Numba loads.
    @functools.cache
    def attempt(
        sample: Sample, advice: tuple[Advice, ...], most: int, prove: bool, exact: bool
    ) -> Fit | Conflict | GaveUp:
        if prove:
            return Inference(width, advice, most, prove, EFFORT).fit(sample)
        return fit_log(sample, width if exact else noise, advice, most, exact)

    most, cuts = max_states or limits.INFERRED_STATES, TimeOuts(recorded.sample)
    if not recorded.tells_time_outs:
        # What the log means must not depend on the options that constrain the machine.
        roomy = max(most, limits.INFERRED_STATES)
        cuts = time_outs(recorded.sample, width, lambda one: attempt(one, (), roomy, False, True))
    verdict = attempt(cuts.sample, tuple(given), most, prove, exact)
    if not isinstance(verdict, Fit):
        problem = explain(verdict, cuts.sample, width, recorded.names)
        if cuts.suspected:
            doubt = (
                "every episode is marked done, and some must be time-outs if no label is missing"
            )
            problem = replace(problem, notes=(*problem.notes, doubt), help=_MARK_TIME_OUTS)
        raise RmlangError(problem, *recorded.warnings)
    dropped = tuple(refutation.advice for refutation in verdict.dropped)
    warnings = [*recorded.warnings, *_time_out_warnings(cuts, recorded)]
    warnings += _doubtful_labels(given, recorded)
    warnings += [_refuted(refutation, recorded) for refutation in verdict.dropped]
    warnings += [
        warning(f"found no machine that is compatible with advice `{one.name}`, so it is not used")
        for one in given
        if one.name not in (*dropped, *verdict.assumes)
    ]
    wider, states = _MORE_NOISE * width, verdict.machine.live_states
    is_bounded = width and not (given or verdict.misfits)
    if is_bounded and (fewer := states_under(verdict.machine, cuts.sample, wider)) < states:
        message = f"with a `noise` of {wider:.3g}, {counted(fewer, 'state')} would do"
        warnings.append(warning(message, help="the other states may only be fitting the noise"))
    # Where the episodes have no step without labels, the printed machine must still idle on one.
    machine = verdict.machine.over(verdict.machine.alphabet.extended([EMPTY]))
    assumes = verdict.assumes
    if cuts.assumed:
        assumes += (f"time-outs are marked done, in {_episodes(cuts.assumed, recorded)}",)
    places = tuple(_places(verdict, recorded))
    warnings += _unexplained_warnings(verdict, places)
    found = _found(verdict, width)
    return Inferred(machine, verdict.minimal, assumes, dropped, tuple(warnings), found, places)


def _found(fit: Fit, noise: float) -> tuple[str, ...]:
    rewards = "noisy rewards" if fit.is_noisy or noise else "exact rewards"
    if fit.label_errors:
        return rewards, "unreliable labels"
    return (rewards, "a few mistakes") if fit.misfits else (rewards,)


def _places(fit: Fit, recorded: Traces) -> Iterator[Place]:
    offsets = recorded.sample.offsets
    episodes = offsets.searchsorted(fit.unexplained, "right") - 1
    for episode, step in zip(episodes.tolist(), fit.unexplained - offsets[episodes], strict=True):
        yield Place(recorded.names[episode], int(step) + 1)


def _unexplained_warnings(fit: Fit, places: Sequence[Place]) -> Iterator[Diagnostic]:
    if fit.by_chance:
        yield warning(
            "some transitions pay several different rewards, which is taken to be chance",
            help="if not, a label is missing or the machine is larger; `--exact` allows no chance",
        )
    if not places:
        return
    firsts = dict(reversed(places))
    named = [f"{' '.join(name.split())} (step {firsts[name]})" for name in reversed(firsts)]
    more = len(named) - _UNEXPLAINED_NAMED
    notes = [f"in episode{'s' * (len(named) > 1)} {', '.join(named[:_UNEXPLAINED_NAMED])}"]
    notes[0] += f" and {more:,} more" * (more > 0)
    if fit.label_errors:
        missed, imagined = (f"{100 * rate:g}%" for rate in fit.label_errors)
        notes.append(
            f"very roughly, a label is missed in {missed} of steps and imagined in {imagined}"
        )
    yield warning(
        f"the machine does not explain {counted(len(places), 'step')}",
        help="`--json` lists them all, and `--exact` insists that every step fits",
        notes=notes,
    )


def _method(name: object) -> Method | None:
    if name != OWN_INFERENCE and not (isinstance(name, str) and name in METHODS):
        names = [OWN_INFERENCE, *METHODS]
        raise error(
            f"unknown inference method `{name!s:.60}`",
            notes=["register your own with `@rmlang.inference`, and load it with `--plugin`"],
            help=did_you_mean(str(name), names) or f"the methods are {', '.join(names)}",
        )
    return METHODS.get(str(name))


def _by_method(inference: PluggedInference, recorded: Traces) -> Inferred:
    fit, steps = inference.fit(recorded.sample), len(recorded.sample.letters)
    warnings = [*recorded.warnings, *(_refuted(one, recorded) for one in fit.dropped)]
    if wrong := fit.misfits:
        warnings.append(warning(f"this machine gets {wrong:,} of the {steps:,} steps wrong"))
    machine = fit.machine.over(fit.machine.alphabet.extended([EMPTY]))
    return Inferred(machine, False, (), tuple(one.advice for one in fit.dropped), tuple(warnings))


def _time_out_warnings(cuts: TimeOuts, recorded: Traces) -> Iterator[Diagnostic]:
    if cuts.assumed:
        yield warning(
            "every episode is marked done, so those that end where others go on are taken as"
            f" time-outs: {_episodes(cuts.assumed, recorded)}",
            help=_MARK_TIME_OUTS,
        )
    if cuts.suspected:
        yield warning(
            "every episode is marked done, and a smaller machine fits if some are time-outs:"
            f" {_episodes(cuts.suspected, recorded)}",
            help=_MARK_TIME_OUTS,
        )


def _episodes(numbers: Sequence[int], recorded: Traces) -> str:
    # Names are the file's own text, and a line break would end the comment that shows them.
    named = ", ".join(" ".join(recorded.names[one].split()) for one in numbers[:_EPISODES_NAMED])
    more = len(numbers) - _EPISODES_NAMED
    return f"episode{'s' * (len(numbers) > 1)} {named}{f' and {more:,} more' * (more > 0)}"


def _check_numbers(noise: Any, max_states: Any) -> None:
    if not (isinstance(noise, Real) and 0 <= float(noise) < math.inf):
        raise error(f"`noise` is a width, so it cannot be {noise!r}")
    most = limits.AUTOMATON_STATES
    if max_states is not None and not (
        isinstance(max_states, Integral) and 1 <= int(max_states) <= most
    ):
        raise error(f"`max_states` must be from 1 to {most:,}, not {max_states!r}")


def _advice(source: AdviceSource) -> list[Advice]:
    if isinstance(source, str | PathLike):
        source = load(source)
    if isinstance(source, Spec):
        if not source.advice:
            raise error(f"{source.source.name} declares no advice")
        source = source.advice
    if not isinstance(source, Mapping):
        listed = source if isinstance(source, Iterable) else [source]
        source = {f"advice{place}": one for place, one in enumerate(listed, 1)}
    if wrong := [one for one in source.values() if not isinstance(one, Advice | Dfa)]:
        raise error(
            f"expected advice, not {wrong[0]!r:.80}",
            help='pass a spec, its path, `spec.advice["name"]`, or `rmlang.ltl("F a")`',
        )
    return [Advice(name, one) if isinstance(one, Dfa) else one for name, one in source.items()]


def _doubtful_labels(advice: Sequence[Advice], recorded: Traces) -> Iterator[Diagnostic]:
    seen = recorded.sample.alphabet.labels
    spellings: dict[str, str] = {}
    for label in seen:
        folded = unicodedata.normalize("NFKC", label).casefold()
        if (first := spellings.setdefault(folded, label)) != label and len(label) > 1:
            yield warning(f"`{first}` and `{label}` count as two labels")
    for one in advice:
        for label in one.dfa.rules.labels if isinstance(one.dfa.rules, Language) else ():
            if label not in seen:
                message = f"advice `{one.name}` speaks of `{label}`, which no step has"
                yield warning(message, one.span, help=did_you_mean(label, seen))


def _refuted(refutation: Refutation, recorded: Traces) -> Diagnostic:
    why = "no single step refutes it, but many noisy rewards together do"
    if refutation.episode is not None:
        episode = recorded.names[refutation.episode]
        why = f"step {refutation.step + 1} of episode {episode} pays a reward that it rules out"
    return warning(f"dropped advice `{refutation.advice}`: {why}")
