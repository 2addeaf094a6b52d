"""`rmlang.infer`: a machine from recorded episodes."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from typing import Any

import rmlang
from rmlang import limits
from rmlang.diagnostics import Diagnostic, RmlangError, did_you_mean, error, warning
from rmlang.files.traces import Traces, read_traces, traces_of
from rmlang.inference.verdicts import Fit, Refutation
from rmlang.model.advice import Advice
from rmlang.model.alphabet import EMPTY
from rmlang.model.dfa import Dfa
from rmlang.model.languages import Language
from rmlang.model.machine import RewardMachine
from rmlang.model.spec import Spec
from rmlang.views.source import counted, machine_source
lazy from rmlang.inference.infer import Inference, explain

type AdviceSource = (
    str | PathLike[str] | Spec | Advice | Dfa | Iterable[Advice | Dfa] | Mapping[str, Advice | Dfa]
)

_EFFORT = 5
"""One inference is all that the user waits for here, where a learner needs dozens."""
_MORE_NOISE = 1.1


@dataclass(frozen=True, eq=False, repr=False)
class Inferred:
    machine: RewardMachine
    minimal: bool
    """Whether a solver proved that no smaller machine fits, given `assumes`."""
    assumes: tuple[str, ...]
    dropped_advice: tuple[str, ...]
    warnings: tuple[Diagnostic, ...]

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
        return f"# {counted(self.states, 'state')}, {proof}.\n{assumed}{self.source}"


def infer(
    traces: str | PathLike[str] | Iterable[Iterable[Sequence[Any]]],
    *,
    noise: float = 0,
    advice: AdviceSource = (),
    max_states: int | None = None,
    prove: bool = False,
) -> Inferred:
    """Learn a small machine that explains a traces file, or episodes given as lists of steps.

    A step is `(labels, reward)`, optionally followed by `done` and `truncated`. `noise` is the full
    width of the reward noise. `advice` may be a spec or its path, which stands for all its advice.
    `prove` insists on a proof that no smaller machine fits, however long that takes.
    """
    _check_numbers(noise, max_states)
    given = _advice(advice)
    recorded = read_traces(traces) if isinstance(traces, str | PathLike) else traces_of(traces)

    # Bad input is refused before Numba loads.
    inference = Inference(noise, given, max_states, prove, _EFFORT)
    verdict = inference.fit(recorded.sample)
    if not isinstance(verdict, Fit):
        raise RmlangError(explain(verdict, recorded.sample, noise, recorded.names))
    dropped = tuple(refutation.advice for refutation in verdict.dropped)
    warnings = [*_doubtful_labels(given, recorded)]
    warnings += [_refuted(refutation, recorded) for refutation in verdict.dropped]
    warnings += [
        warning(f"found no machine that is compatible with advice `{one.name}`, so it is not used")
        for one in given
        if one.name not in (*dropped, *verdict.assumes)
    ]
    wider, states = _MORE_NOISE * noise, verdict.machine.live_states
    if noise and not given and (fewer := inference.states_under(wider)) < states:
        message = f"with a `noise` of {wider:.3g}, {counted(fewer, 'state')} would do"
        warnings.append(warning(message, help="the other states may only be fitting the noise"))
    # Where the episodes have no step without labels, the printed machine must still idle on one.
    machine = verdict.machine.over(verdict.machine.alphabet.extended([EMPTY]))
    return Inferred(machine, verdict.minimal, verdict.assumes, dropped, tuple(warnings))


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
        source = rmlang.load(source)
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
        if (first := spellings.setdefault(label.casefold(), label)) != label and len(label) > 1:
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
