"""A policy that a user wrote: any object with `act` and `remember`."""

import contextlib
import inspect
import itertools
from annotationlib import Format
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from rmlang import limits
from rmlang.diagnostics import error
from rmlang.faults import traced
from rmlang.model.alphabet import Alphabet, Letter
from rmlang.model.policy import Policy, whole_number
from rmlang.model.world import UNMET

type AnyPolicy = Policy | PythonPolicy
type Step = tuple[int, int, int, Letter]
"""The state before, the action, the state after, and the letter."""

_STEP_KEYWORDS = ("before", "action", "after")
_SHAPE = "a policy has `act(state, memory)` and `remember(memory, labels)`; memory starts at 0"
_QUESTIONS_OFF_POLICY, _MEMORIES_OFF_POLICY = 200_000, 1000
"""How much a stored table says of where the policy itself never goes: about a second's worth."""


class PythonPolicy:
    """Each question is put to the user's object once, so it is one deterministic policy."""

    def __init__(self, policy: Any, actions: int, whose: str) -> None:
        for method in "act", "remember":
            if not callable(getattr(policy, method, None)):
                message = f"{whose} is {type(policy).__name__}, which has no method `{method}`"
                raise error(message, help=_SHAPE)
        self._policy, self._actions, self._whose = policy, actions, whose
        self._keywords = _step_keywords(policy.remember)
        self._answers: dict[tuple[Any, ...], Any] = {}
        """To (state, memory) and to (memory, letter, step), in the order of asking."""

    def act(self, state: int, memory: Hashable = 0) -> int:
        if (action := self._answers.get((state, memory))) is None:
            action = self._answers[state, memory] = self._ask_action(state, memory)
        return action

    def remember(
        self, memory: Hashable, labels: Letter, *, before: int, action: int, after: int
    ) -> Hashable:
        question = memory, labels, (before, action, after) if self._keywords else ()
        if question not in self._answers:
            self._answers[question] = self._ask_memory(*question)
        later: Hashable = self._answers[question]
        return later

    @property
    def answers(self) -> int:
        return len(self._answers)

    def without_clock(self, memory: Hashable) -> Hashable:
        return memory

    def acts_like(self, other: object) -> bool:
        """Whether `other` gives the answers that this has given. As it stops at the first that
        differs, `other` is asked only what its own episodes would ask."""
        if not isinstance(other, PythonPolicy) or self._keywords != other._keywords:
            return False
        for question, answer in self._answers.items():
            if question not in other._answers:
                ask = other._ask_action if len(question) == 2 else other._ask_memory
                other._answers[question] = ask(*question)
            if other._answers[question] != answer:
                return False
        return True

    def tabulated(self, states: int, alphabet: Alphabet, steps: Collection[Step]) -> Policy:
        """The answers so far, and as many others as is cheap, as tables that need no code.
        `steps` are those that the world is known to allow."""
        self._ask_more(states, alphabet, steps)
        acts = {key: one for key, one in self._answers.items() if len(key) == 2}
        moves = {key: one for key, one in self._answers.items() if len(key) == 3}
        number = {memory: n for n, memory in enumerate(dict.fromkeys([0, *moves.values()]))}
        if states * len(number) > limits.Q_VALUES:
            raise error(f"{self._whose} has too many memories to be stored: {len(number):,}")
        alphabet = alphabet.extended(letter for _, letter, _ in moves)
        actions = np.zeros((states, len(number)), np.int32)
        for (state, memory), action in acts.items():
            if state < states:
                actions[state, number[memory]] = action
        following = np.indices((len(number), len(alphabet)), np.int32)[0].copy()
        rows = [
            (number[memory], *step, alphabet.number[letter], number[later])
            for (memory, letter, step), later in moves.items()
        ]
        if self._keywords:
            return Policy(alphabet, following, actions, moves=np.array(rows).reshape(-1, 6))
        for memory, letter, later in rows:
            following[memory, letter] = later
        return Policy(alphabet, following, actions)

    def _ask_more(self, states: int, alphabet: Alphabet, steps: Collection[Step]) -> None:
        """Off its own episodes a policy need not be defined, so what it raises there is let be."""
        if not self._keywords:
            steps = [(0, 0, 0, letter) for letter in alphabet.letters]
        met = dict.fromkeys([0, *(one for key, one in self._answers.items() if len(key) == 3)])
        memories, left = list(met), _QUESTIONS_OFF_POLICY
        for memory in itertools.islice(memories, len(met) + _MEMORIES_OFF_POLICY):
            if (left := left - states - len(steps)) < 0 and memory != 0:
                return
            for state in range(min(states, _QUESTIONS_OFF_POLICY)):
                with contextlib.suppress(Exception):
                    if (action := whole_number(self._policy.act(state, memory))) in range(
                        self._actions
                    ):
                        self._answers.setdefault((state, memory), action)
            for before, action, after, letter in itertools.islice(steps, _QUESTIONS_OFF_POLICY):
                step = (before, action, after) if self._keywords else ()
                with contextlib.suppress(Exception):
                    hash(later := self._call_remember(memory, letter, step))
                    later = self._answers.setdefault((memory, letter, step), later)
                    if later not in met:
                        met[later] = None
                        memories.append(later)

    def _ask_action(self, state: int, memory: Hashable) -> int:
        if state == UNMET:
            return 0
        try:
            answer = self._policy.act(state, memory)
        except (Exception, SystemExit) as failure:
            raise traced(f"{self._whose}, in state {state},", failure) from failure
        if (action := whole_number(answer)) is None or not 0 <= action < self._actions:
            raise error(
                f"{self._whose} chose {answer!r:.60} in state {state}, which is not an action",
                help=f"the actions are the whole numbers 0 to {self._actions - 1}",
            )
        return action

    def _ask_memory(self, memory: Hashable, letter: Letter, step: tuple[int, ...]) -> Hashable:
        try:
            later = self._call_remember(memory, letter, step)
        except (Exception, SystemExit) as failure:
            raise traced(self._whose, failure) from failure
        try:
            hash(later)
        except TypeError:
            message = f"{self._whose} remembers {later!r:.60}, which is not hashable"
            raise error(message, help="use a number, a tuple or a frozenset") from None
        return later

    def _call_remember(self, memory: Hashable, letter: Letter, step: tuple[int, ...]) -> Hashable:
        parts = {name: step[_STEP_KEYWORDS.index(name)] for name in self._keywords}
        later: Hashable = self._policy.remember(memory, letter, **parts)
        return later


def _step_keywords(remember: Any) -> tuple[str, ...]:
    parameters = inspect.signature(remember, annotation_format=Format.FORWARDREF).parameters
    if any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        return _STEP_KEYWORDS
    later = list(parameters)[2:]
    return tuple(name for name in _STEP_KEYWORDS if name in later)
