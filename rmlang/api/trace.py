"""Following a spec step by step: along a trace of labels, or along actions in its world."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rmlang import limits
from rmlang.api.load import SpecOrPath, as_spec
from rmlang.diagnostics import Source, Span, did_you_mean, error
from rmlang.model.alphabet import Labels, Letter, letters_of
from rmlang.model.mdp import Mdp
from rmlang.model.reward import Reward
from rmlang.model.spec import Spec
from rmlang.syntax.traces import parse_trace


class MachineStep(NamedTuple):
    state: str
    reward: Reward
    final: bool


class WorldStep(NamedTuple):
    before: str
    action: str
    state: str
    probability: float
    ends: bool


@dataclass(frozen=True)
class Step:
    labels: Letter
    machines: Mapping[str, MachineStep]
    advice: Mapping[str, bool]
    """Whether each advice accepts the trace so far."""
    world: WorldStep | None = None


def trace(spec: SpecOrPath, labels: str | Iterable[Labels]) -> list[Step]:
    """`labels` is a list of steps, or text such as `a; ; b, c`."""
    spec = as_spec(spec)
    if not isinstance(labels, str):
        labels = "; ".join(", ".join(f'"{name}"' for name in step) for step in letters_of(labels))
    return _follow(spec, parse_trace(labels, spec.labels))


def walk(spec: SpecOrPath, actions: str | Iterable[str]) -> list[Step]:
    """Take these actions from the likeliest start. Each has its likeliest outcome, and the walk
    stops where the environment ends the episode."""
    spec = as_spec(spec)
    if not (mdp := spec.mdp):
        raise error(f"{spec.source.name} has no environment with a model to walk in")
    state, moves, letters = mdp.likeliest_start, [], []
    for action in _parse_actions(
        actions if isinstance(actions, str) else "; ".join(map(str, actions)), mdp
    ):
        outcome = mdp.likeliest_outcome(state, action)
        before, state = mdp.describe(state), int(mdp.successor[outcome])
        chance, ends = float(mdp.probability[outcome]), bool(mdp.ends[outcome])
        moves.append(WorldStep(before, mdp.actions[action], mdp.describe(state), chance, ends))
        letters.append(mdp.alphabet.letters[mdp.letter[outcome]].intersection(spec.labels))
        if ends:
            break
    steps = zip(_follow(spec, letters), moves, strict=True)
    return [replace(step, world=move) for step, move in steps]


def _follow(spec: Spec, letters: Sequence[Letter]) -> list[Step]:
    machines = {name: machine.run(letters) for name, machine in spec.machines.items()}
    advice = {name: one.dfa.run(letters) for name, one in spec.advice.items()}
    return [
        Step(
            letter,
            {name: MachineStep(*next(run)) for name, run in machines.items()},
            {name: next(run) for name, run in advice.items()},
        )
        for letter in letters
    ]


def _parse_actions(text: str, mdp: Mdp) -> list[int]:
    words = list(re.finditer(r"([^\s;,×]+)(?:\s*×([1-9]\d{0,17}))?", text))
    listing = f"the actions are: {', '.join(mdp.actions)}"
    if not words:
        raise error("no action was given", help=listing)
    for word in words:
        if word[1] not in mdp.actions:
            span = Span(Source("<actions>", text), *word.span(1))
            hint = did_you_mean(word[1], mdp.actions) or listing
            raise error(f"unknown action `{word[1]}`", span, hint)
    if sum(int(word[2] or 1) for word in words) > limits.WALK_STEPS:
        raise error(f"these are more actions than the limit of {limits.WALK_STEPS:,}")
    return [mdp.actions.index(word[1]) for word in words for _ in range(int(word[2] or 1))]
