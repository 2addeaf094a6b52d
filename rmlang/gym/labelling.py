"""Labelling functions written in Python, and calling any labelling function safely."""

import inspect
import io
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import cloudpickle
import gymnasium

from rmlang.compiler.semantics.terms import Slot, Term
from rmlang.compiler.worlds.gymnasium import StepLabeller
from rmlang.diagnostics import did_you_mean, error
from rmlang.faults import fault
from rmlang.model.alphabet import NAMING_RULE, Labels, Letter, can_name_a_label, letter_of
from rmlang.model.external import Labeller

type Env = gymnasium.Env[Any, Any]
type Labelling = Callable[..., Labels]

_ARGUMENTS = ("before", "action", "after", "reward", "info", "env")
_BY_NAME = ("reward", "info", "env")
_BY_COUNT = frozendict({0: (), 1: ("after",), 3: ("before", "action", "after")})


class PythonLabeller:
    """Calls a user's function with what it asks for, and turns its answer into a letter."""

    def __init__(self, function: Labelling, declared: Iterable[str], env: Env) -> None:
        self._function, self._declared, self._env = function, frozenset(declared), env
        if not callable(function):
            raise error(f"expected a labelling function, not {function!r:.80}")
        parameters = [
            one
            for one in inspect.signature(function).parameters.values()
            if one.name in _BY_NAME or (one.default is one.empty and one.kind < one.VAR_POSITIONAL)
        ]
        others = [one.name for one in parameters if one.name not in _BY_NAME]
        if len(others) not in _BY_COUNT:
            raise error(
                f"cannot tell what the labelling function means by ({', '.join(others)})",
                help="it takes (observation) or (before, action, after), and then any of "
                "`reward`, `info` and `env`, under those names",
            )
        roles = dict(zip(others, _BY_COUNT[len(others)], strict=True))
        places = [(one, _ARGUMENTS.index(roles.get(one.name, one.name))) for one in parameters]
        self._positional = [at for one, at in places if one.kind == one.POSITIONAL_ONLY]
        self._named = [(one.name, at) for one, at in places if one.kind != one.POSITIONAL_ONLY]
        self.uses_info = any(one.name in ("info", "env") for one in parameters)

    def __call__(
        self, before: Any, action: Any, after: Any, reward: float, info: Mapping[str, Any], /
    ) -> Letter:
        step = (before, action, after, reward, info, self._env)
        try:
            answer = self._function(
                *[step[at] for at in self._positional],
                **{name: step[at] for name, at in self._named},
            )
        except Exception as failure:
            raise fault(f"the labelling function failed on {after!r}", failure) from failure
        letter = letter_of(answer, "the labelling function returned")
        if self._declared and not letter <= self._declared:
            name = min(letter - self._declared)
            raise error(
                f"the labelling function gave `{name}`, which the spec does not declare",
                help=did_you_mean(name, self._declared) or "add it to the spec's `labels`",
            )
        for name in () if self._declared else letter:
            if not can_name_a_label(name):
                raise error(
                    f"the labelling function gave {name!r}, which cannot name a label",
                    help=NAMING_RULE,
                )
        return letter


class SpecLabeller:
    """The spec's own labels, for rewards that need not be numbers unless a label reads them."""

    def __init__(self, labeller: Labeller) -> None:
        self._labeller = labeller
        labels = labeller.labels if isinstance(labeller, StepLabeller) else ()
        self._readers = [(name, span) for name, term, span in labels if _reads_reward(term)]

    def __call__(
        self, before: Any, action: int, after: Any, reward: Any, info: Mapping[str, Any], /
    ) -> Letter:
        if not isinstance(reward, float):
            for name, span in self._readers:
                raise error(
                    f"label `{name}` reads `reward`, which is {reward!r:.60}, not a number",
                    span,
                    "make it one with a wrapper, or read its parts in a labelling function",
                )
            reward = math.nan
        return self._labeller(before, action, after, reward, info)


def _reads_reward(term: Term) -> bool:
    is_reward = isinstance(term, Slot) and term.index == _ARGUMENTS.index("reward")
    return is_reward or any(map(_reads_reward, term.operands))


def holds_an_environment(function: Labelling) -> bool:
    """Whether an environment is within the function's reach, other than as an argument."""
    found = []

    class Finder(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, thing: object) -> int | None:
            if isinstance(thing, gymnasium.Env):
                found.append(thing)
                return 0
            return None

    # A module's own function is pickled by name, which would hide the globals that it reads.
    reads = inspect.getclosurevars(function).globals if inspect.isfunction(function) else {}
    for thing in (function, *reads.values()):
        try:
            Finder(io.BytesIO()).dump(thing)
        except Exception:  # What cannot be pickled cannot be searched any further.
            continue
    return bool(found)
