"""Everything that can be said of a spec without training."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rmlang.analysis.advice import advice_warnings
from rmlang.analysis.causes import Foresight, false_causes
from rmlang.analysis.exact import ExactJudge
from rmlang.analysis.reasons import reasons
from rmlang.diagnostics import Diagnostic, RmlangError, warning
from rmlang.model.algorithm import Learn
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.model.spec import Spec
from rmlang.planning.paths import Path, shortest_path


@dataclass(frozen=True)
class MachineFacts:
    """All but `states` need a model of the environment."""

    states: int
    optimum: float | None = None
    shortest_rewarded: Path | None = None
    settled: tuple[str, ...] = ()
    """What the causes settle, a sentence each."""


@dataclass(frozen=True)
class Analysis:
    states: int | None
    machines: Mapping[str, MachineFacts]
    diagnostics: tuple[Diagnostic, ...]
    """Warnings, the compiler's among them."""


def check(spec: Spec) -> Analysis:
    """Sizes, optima and warnings. Raises `RmlangError` if a cause is false."""
    diagnostics = (*spec.warnings, *vet(spec))
    machines = {name: _facts(spec, machine) for name, machine in spec.machines.items()}
    return Analysis(spec.mdp.states if spec.mdp else None, machines, diagnostics)


def vet(spec: Spec) -> list[Diagnostic]:
    """The warnings that the compiler cannot give. Raises `RmlangError` if a cause is false."""
    warnings: list[Diagnostic] = []
    if spec.mdp:
        if errors := list(false_causes(spec.mdp, spec.causes)):
            raise RmlangError(*errors)
        for machine in spec.machines.values():
            warnings += _reward_warnings(spec.mdp, machine)
    for learn in spec.learns:
        for task in learn.tasks:
            if learn.infers and learn.settings.noise and task in spec.machines:
                warnings += _noise_warnings(learn, spec.machines[task])
    return warnings + advice_warnings(spec)


def _facts(spec: Spec, machine: RewardMachine) -> MachineFacts:
    if not (mdp := spec.mdp):
        return MachineFacts(len(machine.states))
    settled = []
    if spec.causes:
        settled = reasons(Foresight.of(machine, spec.causes, mdp.discount, mdp.may_end))
    rewarded = _nearest(mdp, machine, 1)
    return MachineFacts(
        len(machine.states), ExactJudge(mdp, machine).optimum, rewarded, tuple(settled)
    )


@functools.lru_cache(maxsize=1)
def _nearest(mdp: Mdp, machine: RewardMachine, sign: int) -> Path | None:
    """The shortest run to a reward of that sign. A warning and a fact both ask for it."""
    task = Payoffs.of(machine)
    return shortest_path(mdp, task, sign * task.reward > 0)


def _reward_warnings(mdp: Mdp, machine: RewardMachine) -> Iterator[Diagnostic]:
    # A task made of costs alone is a real task, if any of them can be incurred.
    path = _nearest(mdp, machine, 1 if (Payoffs.of(machine).reward > 0).any() else -1)
    if path is None:
        yield warning(
            f"`{machine.name}` can earn nothing in this environment",
            machine.span,
            help="is there a `reward`, and can the labels that lead to it hold in that order?",
        )
        return
    if mdp.discount ** len(path.trace) < 1e-290:
        yield warning(
            f"`discount = {mdp.discount:g}` leaves nothing of the rewards of `{machine.name}`",
            machine.span,
            notes=[f"the nearest is {len(path.trace):,} steps away, so every policy scores 0"],
            help="bring `discount` closer to 1",
        )
    if len(path.trace) > mdp.horizon:
        yield warning(
            f"`horizon = {mdp.horizon}` is too short for `{machine.name}`",
            machine.span,
            notes=[f"its shortest rewarded run takes {len(path.trace):,} steps"],
            help="raise `horizon` in the environment, or no episode can reach a reward",
        )


def _noise_warnings(learn: Learn, machine: RewardMachine) -> Iterator[Diagnostic]:
    """SRMI's two assumptions."""
    noise = learn.settings.noise or 0.0
    room = noise * (1 + 1e-9)
    live = (row for row, final in zip(machine.rewards, machine.final, strict=True) if not final)
    rewards = sorted(set(itertools.chain.from_iterable(live)), key=lambda one: (one.low, one.high))
    if not all(reward.is_bounded for reward in rewards):
        yield warning(
            f"`noise = {noise:g}` does not bound the rewards of `{machine.name}`",
            learn.span,
            notes=["no bound holds for a `normal` reward"],
            help="leave out `noise`" + " and `paper = true`" * learn.settings.paper,
        )
        return
    widest = max(reward.width for reward in rewards)
    if widest > room:
        yield warning(
            f"`noise = {noise:g}` is narrower than a reward of `{machine.name}`",
            learn.span,
            help=f"its widest reward needs `noise = {widest:g}`",
        )
    for place, one in enumerate(rewards):
        for other in rewards[place + 1 :]:
            if other.low - one.low > room:
                break
            distinct = abs(one.mean - other.mean) > 1e-9 * max(abs(one.mean), abs(other.mean))
            if distinct and max(one.high, other.high) - one.low <= room:
                yield warning(
                    f"`noise = {noise:g}` cannot tell two rewards of `{machine.name}` apart",
                    learn.span,
                    notes=[
                        f"their means are {one.mean:g} and {other.mean:g}, yet both fit in "
                        f"{one.low:g} to {max(one.high, other.high):g}"
                    ],
                    help="the learner may take them for one"
                    + f"; `noise = {widest:g}` is enough" * (widest * (1 + 1e-9) < noise),
                )
                return
