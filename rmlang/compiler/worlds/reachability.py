"""Which states of a world can be reached.

A wide frontier advances as arrays. A narrow one, as in a maze or along a counter, advances one
state at a time, since each array operation has a fixed cost that few states cannot repay.
"""

from collections import deque
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from rmlang import limits
from rmlang.compiler.semantics.terms import FALSE, TRUE, Fault, Term, Value, apply, junction
from rmlang.compiler.semantics.variables import Update
from rmlang.compiler.worlds.dynamics import NEGLIGIBLE, Codes, Dynamics, Stage, States
from rmlang.diagnostics import RmlangError, Span, error

_WIDE = 64
_BATCH = 32_768


class _Move(NamedTuple):
    """One way through a stage."""

    guard: Term
    probability: Term | None
    """None where it is known to be positive, so that equal moves of two actions count once."""
    updates: tuple[Update, ...]

    def condition(self) -> Term:
        if self.probability is None:
            return self.guard
        is_possible = apply("truth", ">", self.probability, Value("number", NEGLIGIBLE))
        return junction("&", self.guard, is_possible)


def reachable(dynamics: Dynamics) -> Codes:
    """The states in ascending order."""
    return _Search(dynamics).run()


def too_many_states(span: Span) -> RmlangError:
    message = f"this environment has more states than the limit of {limits.WORLD_STATES:,}"
    return error(message, span, "narrow the ranges of its variables")


def _moves(stage: Stage) -> Iterator[_Move]:
    for rule in stage:
        for branch in rule.branches:
            if not isinstance(branch.probability, Value):
                yield _Move(rule.guard, branch.probability, branch.updates)
            elif branch.probability.value > NEGLIGIBLE:
                yield _Move(rule.guard, None, branch.updates)
    if all(rule.guard is not TRUE for rule in stage):
        yield _Move(apply("truth", "!", junction("|", *(rule.guard for rule in stage))), None, ())


class _Search:
    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics, self.space = dynamics, dynamics.space
        self.seen: set[int] = set(dynamics.starts.tolist())
        ways = (
            way for stages in dynamics.actions.values() for way in product(*map(_moves, stages))
        )
        self.paths = [
            [(move.condition(), move.updates) for move in way]
            for way in dict.fromkeys(ways)
            if any(move.updates for move in way)
        ]

    def run(self) -> Codes:
        frontier: list[int] = self.dynamics.starts.tolist()
        while frontier:
            if len(frontier) < _WIDE:
                frontier = self.crawl(frontier)
            else:
                batch = frontier[-_BATCH:]
                frontier[-_BATCH:] = self.sweep(np.array(batch, self.space.dtype))
            if len(self.seen) > limits.WORLD_STATES:
                raise too_many_states(self.dynamics.span)
        return np.sort(np.fromiter(self.seen, self.space.dtype, len(self.seen)))

    def sweep(self, codes: Codes) -> list[int]:
        """Expand these states, and return the new ones in which the episode goes on."""
        found: list[int] = []
        origins = States(self.space, codes)
        try:
            for path in self.paths:
                states = origins
                for condition, updates in path:
                    if condition is not TRUE:
                        states = states.only(np.flatnonzero(states.evaluate(condition)))
                    states = States(self.space, states.updated(updates))
                new = set(states.codes.tolist()) - self.seen
                self.seen |= new
                found += new
                if len(self.seen) > limits.WORLD_STATES:
                    return []
        except RmlangError:
            self.explain(codes)
            raise
        entered = States(self.space, np.sort(np.array(found, self.space.dtype)))
        return list(entered.codes[~entered.evaluate(self.dynamics.end)].tolist())

    def crawl(self, frontier: list[int]) -> list[int]:
        """Expand states one by one while they are few, and return those that are still waiting."""
        space, seen = self.space, self.seen
        end = None if self.dynamics.end is FALSE else self.dynamics.end.function
        paths = [
            [
                (
                    None if condition is TRUE else condition.function,
                    [
                        (one.slot, one.value.function, space.domains[one.slot], stride)
                        for one in updates
                        for stride in [space.strides[one.slot]]
                    ],
                )
                for condition, updates in path
            ]
            for path in self.paths
        ]
        queue = deque((code, space.values(code)) for code in frontier)
        try:
            while 0 < len(queue) < 2 * _WIDE and len(seen) <= limits.WORLD_STATES:
                origin, values = queue.popleft()
                for path in paths:
                    code, state = origin, values
                    for holds, updates in path:
                        if holds and not holds(state):
                            break
                        before, state = state, state.copy()
                        for slot, compute, domain, stride in updates:
                            value = compute(before)
                            state[slot] = whole = int(value)
                            if whole != value or not domain.low <= whole <= domain.high:
                                raise domain.misfit(value, self.dynamics.span)
                            code += (whole - before[slot]) * stride
                    else:
                        if code not in seen:
                            seen.add(code)
                            if not (end and end(state)):
                                queue.append((code, state))
        except Fault as fault:
            self.explain(np.array([origin], space.dtype))
            raise States(space, np.array([code], space.dtype)).error(fault) from None
        return [code for code, _ in queue]

    def explain(self, codes: Codes) -> None:
        """Take the steps again action by action, so that an error names its action."""
        for action in self.dynamics.actions:
            self.dynamics.outcomes(codes, action)
