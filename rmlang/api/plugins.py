"""The decorators with which users register an algorithm or an inference method."""

import functools
import unicodedata
from collections.abc import Callable

from rmlang.diagnostics import error
from rmlang.learning.algorithms.catalogue import ALGORITHMS
from rmlang.learning.plugins.signature import settings_of
from rmlang.machine_inference.plugged import METHODS, Method
from rmlang.model.algorithm import Algorithm, always, never
from rmlang.model.settings import standard
lazy from rmlang.learning.plugins.learner import PluggedLearner


def algorithm[Class: type](name: str, *, sees_machine: bool = False) -> Callable[[Class], Class]:
    """Register a class as the algorithm that `learn` blocks call `name`.

    It is built as `Class(problem, **settings)`, and has `train(env)`, `policy()`, and perhaps
    `learned()`. Its constructor's keywords are the block's settings.
    """
    name = _checked_name(name, "algorithm")

    def register(own: Class) -> Class:
        for method in "train", "policy":
            if not (isinstance(own, type) and callable(getattr(own, method, None))):
                raise error(
                    f"the algorithm `{name}` has no method `{method}`",
                    help="an algorithm is a class with `train(env)` and `policy()`",
                )
        keywords = settings_of(name, own)
        entry = Algorithm(
            name,
            functools.partial(_build, name, own, tuple(keywords)),
            standard("advice", **keywords),
            sees_machine=always if sees_machine else never,
            code=own,
        )
        ALGORITHMS.add(name, entry, own)
        return own

    return register


def inference[Function: Callable[..., object]](name: str) -> Callable[[Function], Function]:
    """Register a function from episodes to a `RewardMachine` as the inference method `name`.

    It is also given `noise`, `advice`, `max_states` and `prove`, if it has those keywords.
    """
    name = _checked_name(name, "inference")

    def register(function: Function) -> Function:
        if not callable(function):
            raise error(f"the inference method `{name}` must be a function of the episodes")
        METHODS.add(name, Method(name, function), function)
        return function

    return register


def _build(*arguments: object) -> object:
    """Apart, so that registering imports neither Gymnasium nor a kernel."""
    return PluggedLearner(*arguments)  # type: ignore[arg-type]


def _checked_name(name: object, decorator: str) -> str:
    if not isinstance(name, str):
        hint = f'write `@rmlang.{decorator}("name")`'
        raise error(f"`@rmlang.{decorator}` needs a name", help=hint)
    if not name.isidentifier():
        hint = "use letters, digits and `_`, and begin with a letter"
        raise error(f"a spec could not write the name {name!r:.60}", help=hint)
    return unicodedata.normalize("NFC", name)
