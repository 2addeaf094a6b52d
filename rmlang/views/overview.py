"""A whole spec at a glance: its world, its machines and its advice."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from rmlang.diagnostics import did_you_mean, error
from rmlang.model.dfa import Dfa
from rmlang.model.machine import RewardMachine
from rmlang.model.spec import Spec
from rmlang.views.automata.source import dfa_source, machine_source
from rmlang.views.layout import counted
from rmlang.views.worlds.text import summary, world_text
lazy from rmlang.views.automata.diagrams import dfa_svg, machine_svg
lazy from rmlang.views.svg import paragraph, stacked
lazy from rmlang.views.worlds.svg import world_svg

LISTED_STATES = 100
"""A larger automaton is written out only when it is asked for by name."""


class Part(NamedTuple):
    kind: str
    name: str
    states: int | None
    text: Callable[[], str]
    svg: Callable[[], str]
    caveat: str = ""

    @property
    def heading(self) -> str:
        title = self.kind if self.kind == "world" else f"{self.kind} {self.name}"
        return title if self.states is None else f"{title} ({counted(self.states, 'state')})"


def parts_of(spec: Spec, name: str | None = None) -> list[Part]:
    """Everything there is to draw, or what goes by one name. The environment's is `world`."""

    def caveat(automaton: Dfa | RewardMachine) -> str:
        if (
            spec.mdp
            or (automaton if isinstance(automaton, Dfa) else automaton.alphabet).has_every_set
        ):
            return ""
        sets = len(automaton.alphabet)
        return f"Shown for {sets:,} sets of its labels; it may act otherwise on the rest."

    parts = _world(spec)
    for key, machine in spec.machines.items():
        views = partial(machine_source, machine), partial(machine_svg, machine)
        parts.append(Part("machine", key, len(machine.states), *views, caveat(machine)))
    for key, advice in spec.advice.items():
        views = partial(dfa_source, advice.dfa, key, advice.sign), partial(dfa_svg, advice.dfa)
        parts.append(Part("advice", key, advice.dfa.states, *views, caveat(advice.dfa)))
    if not parts:
        raise error(f"{spec.source.name} has no environment, machine or advice to show")
    names = [part.name for part in parts]
    if name is not None and name not in names:
        hint = did_you_mean(name, names) or f"it has: {', '.join(names)}"
        raise error(f"{spec.source.name} has nothing named `{name}`", help=hint)
    return [part for part in parts if name in (None, part.name)]


def part_text(part: Part, in_full: bool) -> str:
    if in_full or part.kind == "world" or (part.states or 0) <= LISTED_STATES:
        return f"# {part.caveat}\n{part.text()}" if part.caveat else part.text()
    return f"# {part.heading} is long: name it to see it."


def parts_svg(parts: list[Part]) -> str:
    return stacked((f"{part.heading} {part.caveat}".strip(), part.svg()) for part in parts)


def _world(spec: Spec) -> list[Part]:
    if mdp := spec.mdp:
        facts = summary(mdp) if mdp.grid else []
        text = "\n".join([world_text(mdp), *facts])
        return [Part("world", "world", mdp.states, lambda: text, partial(world_svg, mdp))]
    if gym := spec.gymnasium:
        lines = [f"Gymnasium's {gym.id}, without a model", f"labels: {', '.join(gym.labels)}"]
        return [Part("world", "world", None, lambda: "\n".join(lines), partial(paragraph, lines))]
    return []
