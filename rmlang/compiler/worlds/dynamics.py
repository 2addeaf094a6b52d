"""How a world moves, as guarded rules over its variables, applied to arrays of states."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmlang.compiler.semantics.terms import Fault, Term, show
from rmlang.compiler.semantics.variables import Domain, Update
from rmlang.diagnostics import Diagnostic, RmlangError, Span
from rmlang.model.arrays import Floats, Offsets

type Codes = NDArray[Any]
"""States, each as one number: its variables' values are the digits."""

NEGLIGIBLE = 1e-15
"""A probability up to this is what rounding leaves of 0, as in `1 - 0.7 - 0.3`."""
_SUM_TOLERANCE = 1e-9


class Space:
    """All the values that some variables can take together."""

    def __init__(self, domains: Sequence[Domain]) -> None:
        self.domains = tuple(domains)
        *self.strides, self.size = accumulate((one.size for one in domains), mul, initial=1)
        # Few states may be reachable in a space that outgrows a machine word.
        self.dtype: Any = np.int64 if self.size < 2**62 else object

    def digits(self, codes: Codes, slot: int) -> Offsets:
        domain = self.domains[slot]
        return np.asarray(codes // self.strides[slot] % domain.size, np.int64) + domain.low

    def column(self, codes: Codes, slot: int) -> NDArray[Any]:
        digits = self.digits(codes, slot)
        return digits.astype(np.bool_) if self.domains[slot].kind == "truth" else digits

    def values(self, code: int) -> list[int]:
        pairs = zip(self.domains, self.strides, strict=True)
        return [code // stride % domain.size + domain.low for domain, stride in pairs]

    def describe(self, code: int) -> str:
        pairs = zip(self.domains, self.values(int(code)), strict=True)
        return ", ".join(f"{one.name} = {one.show(value)}" for one, value in pairs) or "the start"


class LazyColumns(dict[int, NDArray[Any]]):
    """Each slot's array, made when it is first read."""

    def __init__(self, make: Callable[[int], NDArray[Any]]) -> None:
        self._make = make

    def __missing__(self, slot: int) -> NDArray[Any]:
        return self.setdefault(slot, self._make(slot))


class States:
    """An array of states. An evaluation that fails is an error that names the state."""

    def __init__(self, space: Space, codes: Codes, action: str | None = None) -> None:
        self.space, self.codes, self.action = space, codes, action
        self._columns = LazyColumns(lambda slot: space.column(codes, slot))

    def __len__(self) -> int:
        return len(self.codes)

    def only(self, rows: Offsets) -> States:
        return self if len(rows) == len(self) else States(self.space, self.codes[rows], self.action)

    def evaluate(self, term: Term) -> NDArray[Any]:
        try:
            return term.over(self._columns, len(self)) if len(self) else np.zeros(0, np.bool_)
        except Fault as fault:
            raise self.error(fault) from None

    def updated(self, updates: tuple[Update, ...]) -> Codes:
        codes = self.codes
        for update in updates:
            domain, values = self.space.domains[update.slot], self.evaluate(update.value)
            whole = np.clip(values, domain.low, domain.high).astype(np.int64)
            if (misfits := whole != values).any():
                row = int(np.argmax(misfits))
                raise self.error(domain.misfit(values[row], update.span, row))
            change = (whole - self._columns[update.slot]).astype(self.space.dtype, copy=False)
            codes = codes + change * self.space.strides[update.slot]
        return codes

    def error(self, fault: Fault, *related: tuple[Span, str]) -> RmlangError:
        note = f"in the state {self.space.describe(self.codes[fault.row])}"
        note += f", with the action `{self.action}`" if self.action else ""
        return RmlangError(Diagnostic(fault.message, fault.span, fault.help, (note,), related))


@dataclass(frozen=True, eq=False)
class Branch:
    probability: Term
    updates: tuple[Update, ...]
    span: Span
    in_wall: Term | None = None
    """For a branch that sets a grid's `x` or `y`: whether a state lies in a wall."""


@dataclass(frozen=True, eq=False)
class Rule:
    guard: Term
    branches: tuple[Branch, ...]
    span: Span


type Stage = tuple[Rule, ...]
"""At most one of these rules applies. Where none does, the state stays."""


class Outcomes(NamedTuple):
    origin: Offsets
    """The row of the state that each comes from."""
    codes: Codes
    probability: Floats


@dataclass(frozen=True, eq=False)
class Dynamics:
    space: Space
    starts: Codes
    actions: Mapping[str, tuple[Stage, ...]]
    """An action's stages apply one after the other, such as a move and then its rule."""
    end: Term
    span: Span

    def outcomes(self, codes: Codes, action: str) -> Outcomes:
        """Several may lead to the same state."""
        so_far = Outcomes(np.arange(len(codes)), codes, np.ones(len(codes)))
        for stage in self.actions[action]:
            parts = zip(*_apply(stage, States(self.space, so_far.codes, action)), strict=True)
            rows, codes, probability = map(np.concatenate, parts)
            so_far = Outcomes(so_far.origin[rows], codes, so_far.probability[rows] * probability)
        return so_far


def _apply(stage: Stage, states: States) -> Iterator[Outcomes]:
    applied = np.full(len(states), -1, np.int32)
    for number, rule in enumerate(stage):
        rows = np.flatnonzero(states.evaluate(rule.guard))
        if not len(rows):
            continue
        if (clashes := applied[rows] >= 0).any():
            row = int(rows[np.argmax(clashes)])
            message = f"two rules of the action `{states.action}` both apply"
            fault = Fault(message, rule.span, row, "make their `when` conditions exclusive")
            raise states.error(fault, (stage[applied[row]].span, "the other rule"))
        applied[rows] = number
        for part in _branch_out(rule, states.only(rows)):
            yield part._replace(origin=rows[part.origin])
    idle = np.flatnonzero(applied < 0)
    yield Outcomes(idle, states.codes[idle], np.ones(len(idle)))


def _branch_out(rule: Rule, states: States) -> Iterator[Outcomes]:
    total = np.zeros(len(states))
    for branch in rule.branches:
        probability = states.evaluate(branch.probability).astype(np.float64)
        if (wrong := np.abs(probability - 0.5) > 0.5 + _SUM_TOLERANCE).any():
            row = int(np.argmax(wrong))
            message = f"the probability {show(probability[row])} is not between 0 and 1"
            raise states.error(Fault(message, branch.span, row))
        total += probability
        rows = np.flatnonzero(probability > NEGLIGIBLE)
        codes = states.only(rows).updated(branch.updates)
        if branch.in_wall and (wrong := States(states.space, codes).evaluate(branch.in_wall)).any():
            row = int(rows[np.argmax(wrong)])
            raise states.error(Fault("this puts the agent in a wall", branch.span, row))
        yield Outcomes(rows, codes, probability[rows])
    if (wrong := np.abs(total - 1) > _SUM_TOLERANCE).any():
        row = int(np.argmax(wrong))
        message = f"the probabilities of this rule sum to {show(total[row])}, not 1"
        hint = f"add `{show(1 - total[row])}: nothing` for the rest" if total[row] < 1 else None
        raise states.error(Fault(message, rule.span, row, hint))
