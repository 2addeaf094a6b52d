"""What a task file means to each of the code bases that read such files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Diagnostic, did_you_mean, error, warning
from rmlang.files.task_syntax import ALWAYS, CONSTANT, FUNCTIONS, PLAIN, Guard, TaskFile, Transition
from rmlang.model.arrays import Offsets
from rmlang.model.reward import ZERO, Reward

NO_STATE = -1
"""Where final states are listed, this one is final too, and `[-1]` lists none."""
_GOAL = ((ALWAYS, Reward.constant(1)),)


class Twins(Enum):
    """What becomes of two edges between the same states. The last one's reward always counts."""

    LAST_GUARD = "the last edge takes the first one's place"
    EITHER_GUARD = "both guards count, in the first one's place"
    OWN_GUARDS = "each guard stays in its place"


class Dialect(NamedTuple):
    name: str
    short_names: tuple[str, ...]
    functions: tuple[str, ...]
    lists_finals: bool
    """If so, a step that matches no guard ends the episode. If not, such a step stays, and the
    final states are the targets of the edges that pay 1."""
    twins: Twins
    has_events: bool = False
    """Whether a guard is the name of one event, and no formula."""


DIALECTS = (
    Dialect(
        "reward_machines", ("rm", "icarte", "toro-icarte"), (CONSTANT,), True, Twins.LAST_GUARD
    ),
    Dialect("advisorl", ("advisor",), (CONSTANT,), False, Twins.EITHER_GUARD),
    Dialect(
        "stochastic-reward-machines",
        ("srmi", "srm", "stochastic", "corazza"),
        FUNCTIONS,
        True,
        Twins.LAST_GUARD,
    ),
    Dialect(
        "rm-cooperative-marl",
        ("marl", "cooperative", "cooperative-marl", "rm-marl", "neary"),
        (PLAIN,),
        False,
        Twins.OWN_GUARDS,
        has_events=True,
    ),
)


def dialect_named(name: object) -> Dialect:
    def folded(text: str) -> str:
        return re.sub(r"[-_\s]", "", text).casefold().removesuffix("s")

    known = {one: dialect for dialect in DIALECTS for one in (dialect.name, *dialect.short_names)}
    for one, dialect in known.items():
        if folded(one) == folded(str(name)):
            return dialect
    listing = f"the dialects are {', '.join(dialect.name for dialect in DIALECTS)}"
    near = did_you_mean(str(name), known)
    raise error(f"there is no dialect `{name}`", None, near or listing, [listing] if near else [])


class Outcome(NamedTuple):
    target: int | None
    """None ends the episode, for a step that matches no guard."""
    reward: Reward
    payer: Transition | None


class Row(NamedTuple):
    """A state's steps. Letter number n holds label i when bit i of n is set."""

    labels: list[str]
    outcomes: list[Outcome]
    chosen: Offsets
    """For each letter, a place in `outcomes`."""

    def taken(self) -> list[Outcome]:
        return [self.outcomes[place] for place in np.unique(self.chosen)]


class Reading:
    """A task file as one dialect reads it. A file that is not in that dialect is an error."""

    def __init__(self, task: TaskFile, dialect: Dialect) -> None:
        self.task, self.dialect = task, dialect
        self._check_form()
        self._leaving: dict[int, list[Transition]] = defaultdict(list)
        self._last: dict[tuple[int, int], Transition] = {}
        for transition in task.transitions:
            self._leaving[transition.source].append(transition)
            self._last[self._ends_of(transition)] = transition
        goals = {one.target for one in self._last.values() if one.payment == _GOAL}
        self.finals = {*task.listed, NO_STATE} if dialect.lists_finals else goals
        if task.start in self.finals:
            back = (one.line for one in self._last.values() if one.payment == _GOAL)
            raise error(
                "the initial state is final, so no episode could take a step",
                task.listing if dialect.lists_finals else next(back),
                notes=[self.rule],
            )

    @property
    def rule(self) -> str:
        if self.dialect.lists_finals:
            return f"in {self.dialect.name}, the second line lists the final states"
        return f"in {self.dialect.name}, the final states are the targets of edges that pay 1"

    @cached_property
    def rows(self) -> dict[int, Row]:
        """For each state that can be reached and is not final, nearest first."""
        rows, states, met = {}, [self.task.start], {self.task.start, *self.finals}
        for state in states:
            rows[state] = self._row(state)
            for target, *_ in rows[state].taken():
                if target is not None and target not in met:
                    met.add(target)
                    states.append(target)
        return rows

    @property
    def ever_pays(self) -> bool:
        return any(one.reward != ZERO for row in self.rows.values() for one in row.taken())

    def warnings(self) -> Iterator[Diagnostic]:
        """All that the file says and the machine does not do."""
        task = self.task
        if task.listing and not self.dialect.lists_finals and task.listed != self.finals:
            yield warning(f"this list is not used: {self.rule}", task.listing)
        paid = {(one.payer, one.reward) for row in self.rows.values() for one in row.taken()}
        for transition in task.transitions:
            if message := self._loss(transition, paid):
                yield warning(message, transition.line)

    def _loss(
        self, transition: Transition, paid: set[tuple[Transition | None, Reward]]
    ) -> str | None:
        name, state = self.dialect.name, transition.source
        last = self._last[self._ends_of(transition)]
        if state in self.rows and last is not transition:
            why = f"line {last.line.line} joins the same states"
            if last.target != transition.target:
                why = f"line {last.line.line} leads from state {state} to a final state too"
            if self.dialect.twins is Twins.LAST_GUARD and last.guard != transition.guard:
                return f"this edge is left out: {why}, and in {name} the last such edge counts"
            if last.payment != transition.payment:
                return f"this reward is replaced: {why}, and in {name} the last such reward counts"
            return None
        if all(reward == ZERO or (last, reward) in paid for _, reward in transition.payment):
            if (
                state in self.rows
                and self._is_true_event(transition)
                and transition.target != state
            ):
                return f"this edge is left out: in {name}, `True` is an event that never occurs"
            return None
        if state in self.finals:
            return f"this reward is never paid: state {state} is final in {name}"
        if state not in self.rows:
            return f"this reward is never paid: no step leads to state {state}"
        if self._is_true_event(transition):
            return f"this reward is never paid: in {name}, `True` is an event that never occurs"
        return "a reward here is never paid: its guard never holds, or an earlier one does too"

    def _check_form(self) -> None:
        name, seen = self.dialect.name, set()
        for one in self.task.transitions:
            if one.function not in self.dialect.functions:
                owners = [other.name for other in DIALECTS if one.function in other.functions]
                message = f"in {name}, a reward cannot be {one.function}"
                raise error(message, one.reward_span, notes=[f"it can in {', '.join(owners)}"])
            if self.dialect.has_events:
                event = one.guard_span.text
                if not re.fullmatch(r"\w+", event):
                    raise error(f"in {name}, a guard is the name of one event", one.guard_span)
                if (one.source, event) in seen:
                    raise error(f"state {one.source} already has an edge for `{event}`", one.line)
                seen.add((one.source, event))
        if self.dialect.lists_finals and not self.task.listing:
            raise error(
                f"in {name}, the second line lists the final states",
                self.task.transitions[0].line,
                help="add that line, which is [-1] if there are none",
            )

    def _ends_of(self, transition: Transition) -> tuple[int, int]:
        """The code bases keep one reward for each such pair. Listed final states count as one."""
        merged = self.dialect.lists_finals and transition.target in self.task.listed
        return transition.source, NO_STATE if merged else transition.target

    def _is_true_event(self, transition: Transition) -> bool:
        return self.dialect.has_events and transition.guard == ALWAYS

    def _edges(self, state: int) -> Iterator[tuple[Guard, Transition]]:
        """Guards in the order of trying, each with the line that says what it does."""
        twins = defaultdict(list)
        for one in self._leaving[state]:
            twins[self._ends_of(one)].append(one)
        if self.dialect.twins is Twins.OWN_GUARDS:
            tried = [one for one in self._leaving[state] if not self._is_true_event(one)]
        elif self.dialect.twins is Twins.EITHER_GUARD:
            tried = [*group for group in twins.values()]
        else:
            tried = [group[-1] for group in twins.values()]
        return ((one.guard, self._last[self._ends_of(one)]) for one in tried)

    def _row(self, state: int) -> Row:
        labels = sorted({*one.labels for one in self._leaving[state]})
        if 2 ** len(labels) > limits.ALPHABET_LETTERS:
            most = limits.ALPHABET_LETTERS.bit_length() - 1
            message = f"the guards of state {state} use more labels than the limit of {most}"
            raise error(message, self._leaving[state][0].line)
        edges = list(self._edges(state))
        winner = _first_holding([guard for guard, _ in edges], labels)
        outcomes = [Outcome(None if self.dialect.lists_finals else state, ZERO, None)]
        chosen = np.zeros(len(winner), np.int64)
        for place, (_, edge) in enumerate(edges):
            case = _first_holding([guard for guard, _ in edge.payment], labels)
            chosen = np.where(winner == place, len(outcomes) + case, chosen)
            rewards = [*(reward for _, reward in edge.payment), ZERO]
            outcomes += [Outcome(edge.target, reward, edge) for reward in rewards]
        return Row(labels, outcomes, chosen)


def _first_holding(guards: Sequence[Guard], labels: list[str]) -> Offsets:
    """For each letter, the place of the first guard that holds, or the number of guards."""
    letters = np.arange(2 ** len(labels))
    first = np.full(len(letters), len(guards))
    for place, guard in reversed(list(enumerate(guards))):
        for term in guard:
            tests = [(letters >> labels.index(name) & 1) == present for name, present in term]
            first[np.all(tests, axis=0)] = place
    return first
