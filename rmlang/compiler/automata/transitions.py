"""The rules of a `machine` or `dfa` block: what one letter does in one state."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from rmlang import limits
from rmlang.compiler.semantics.terms import Fault, Term, show, snapped
from rmlang.compiler.semantics.variables import Domain, Update
from rmlang.diagnostics import Diagnostic, RmlangError, Span, error
from rmlang.model.alphabet import Letter, format_letter
from rmlang.model.machine import Branches
from rmlang.model.reward import ZERO, Reward, Shape
lazy from rmlang.compiler.automata.term_letters import letter_kinds, letters_where
lazy from rmlang.model.bdd import FALSE, TRUE, Diagrams

type State = tuple[str, tuple[int, ...]]
"""A state's name and the counters' values. A final state has none."""


class Overlap(RmlangError):
    """Two transitions fire on one letter, with different effects."""


@dataclass(frozen=True, eq=False)
class Payment:
    """A number, or the arguments of a distribution."""

    shape: Shape
    parts: tuple[Term, ...]
    span: Span

    def pay(self, frame: Sequence[Any]) -> Reward:
        # Adding 0.0 makes a float, and turns -0.0 into 0.0.
        values = [part.function(frame) + 0.0 for part in self.parts]
        if self.shape == "bernoulli":
            values[0] = self._probability(values[0])
        elif self.shape == "normal":
            if values[1] < 0:
                message = f"a deviation cannot be negative, but this one is {show(values[1])}"
                raise Fault(message, self.span)
        elif values != sorted(values):
            shown = ", ".join(map(show, values))
            raise Fault(f"the bounds of this reward are out of order: {shown}", self.span)
        if max(map(abs, values)) > limits.REWARD:
            hint = f"rewards go up to {limits.REWARD:g}".replace("+", "")
            hint += ", and so do deviations" * (self.shape == "normal")
            raise Fault("this reward is too large", self.span, help=hint)
        return Reward.of(self.shape, *values)

    def _probability(self, value: float) -> float:
        if 0 <= value <= 1:
            return value
        if (whole := snapped(value)) in (0, 1):  # As in `1 - 0.9 - 0.1`.
            return float(whole)
        message = f"a probability must be from 0 to 1, but this one is {show(value)}"
        raise Fault(message, self.span, help="the probability comes first: `bernoulli(p, amount)`")


@dataclass(frozen=True, eq=False)
class PaymentChoice:
    condition: Term
    then: Payment | PaymentChoice
    otherwise: Payment | PaymentChoice

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.condition, *self.then.parts, *self.otherwise.parts)

    def pay(self, frame: Sequence[Any]) -> Reward:
        return (self.then if self.condition.function(frame) else self.otherwise).pay(frame)


@dataclass(frozen=True, eq=False)
class Edge:
    """Its terms read a frame of the counters and then the letter."""

    guard: Term
    target: str
    payment: Payment | PaymentChoice | None
    updates: tuple[Update, ...]
    span: Span

    def terms(self) -> tuple[Term, ...]:
        paying = self.payment.parts if self.payment else ()
        return (self.guard, *paying, *(update.value for update in self.updates))


class Firing(NamedTuple):
    edges: list[Edge]
    state: State
    reward: Reward


@dataclass(frozen=True, eq=False)
class TransitionRules:
    start: State
    edges: tuple[Edge, ...]
    tiers: Mapping[str, tuple[tuple[Edge, ...], ...]]
    """For each state: its guarded edges, its `otherwise`, and that of `any`. The first tier in
    which a guard holds decides."""
    final: frozenset[str]
    counters: tuple[Domain, ...]
    labels: tuple[str, ...]
    """Those that it reads."""

    def step(self, state: State, letter: Letter, /) -> tuple[State, Reward]:
        _, target, reward = self.fire(state, letter)
        return target, reward

    def is_final(self, state: State, /) -> bool:
        return state[0] in self.final

    def name_of(self, state: State, /) -> str:
        name, values = state
        pairs = zip(self.counters, values, strict=False)
        counters = ",".join(f"{one.name}={one.show(value)}" for one, value in pairs)
        return f"{name}[{counters}]" if counters else name

    def fire(self, state: State, letter: Letter) -> Firing:
        frame = (*state[1], letter)
        try:
            for tier in self.tiers[state[0]]:
                if edges := [edge for edge in tier if edge.guard.function(frame)]:
                    effect = self._effect(edges[0], frame)
                    for other in edges[1:]:
                        if self._effect(other, frame) != effect:
                            raise self._overlap(state, letter, edges[0], other)
                    return Firing(edges, *effect)
        except Fault as fault:
            note = f"in the state `{self.name_of(state)}`, on the labels {self._show(letter)}"
            raise error(fault.message, fault.span, fault.help, [note]) from None
        return Firing([], state, ZERO)

    @property
    def order(self) -> Sequence[str]:
        return self.labels

    def branches(self, diagrams: Diagrams) -> Branches[State]:
        """Where transitions overlap it gives each, and where one fails, none."""

        def branches(state: State) -> Iterator[tuple[int, State, Reward]]:
            left = TRUE
            for tier in self.tiers[state[0]]:
                offered = left
                for edge in tier:
                    firing = diagrams.both(offered, letters_where(edge.guard, state[1], diagrams))
                    left = diagrams.both(left, diagrams.negated(firing))
                    for letter, alike in letter_kinds(edge.terms()[1:], diagrams):
                        with suppress(Fault):
                            if (letters := diagrams.both(firing, alike)) != FALSE:
                                yield letters, *self._effect(edge, (*state[1], letter))
            if left != FALSE:
                yield left, state, ZERO

        return branches

    def _effect(self, edge: Edge, frame: Sequence[Any]) -> tuple[State, Reward]:
        reward = edge.payment.pay(frame) if edge.payment else ZERO
        if edge.target in self.final:
            return (edge.target, ()), reward
        values = list(frame[:-1])
        for update in edge.updates:
            domain, value = self.counters[update.slot], update.value.function(frame)
            if value % 1 or not domain.low <= value <= domain.high:
                raise domain.misfit(value, update.span)
            values[update.slot] = int(value)
        return (edge.target, tuple(values)), reward

    def _show(self, letter: Letter) -> str:
        return format_letter(letter.intersection(self.labels))

    def _overlap(self, state: State, letter: Letter, *edges: Edge) -> Overlap:
        first, second = sorted(edges, key=lambda edge: edge.span.start)
        hint = "order does not matter, so make the guards exclusive, as in `a & !b`"
        return Overlap(
            Diagnostic(
                f"two transitions of `{self.name_of(state)}` both fire on {self._show(letter)}",
                second.span,
                "keep only one of them" if first.guard is second.guard else hint,
                related=((first.span, "this one has another effect"),),
            )
        )


@dataclass(frozen=True, eq=False)
class AcceptingRules:
    """A `dfa` block. A step's output says whether the trace is now accepted."""

    transitions: TransitionRules
    accepting: frozenset[str]

    @property
    def start(self) -> State:
        return self.transitions.start

    def step(self, state: State, letter: Letter, /) -> tuple[State, bool]:
        target = self.transitions.fire(state, letter).state
        return target, target[0] in self.accepting
