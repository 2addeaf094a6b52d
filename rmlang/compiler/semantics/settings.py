"""The values of `name = value` lines."""

from collections.abc import Collection
from typing import NamedTuple

from rmlang import limits
from rmlang.compiler.semantics.errors import unknown
from rmlang.compiler.semantics.terms import show
from rmlang.compiler.semantics.type_checking import Checker
from rmlang.diagnostics import error
from rmlang.syntax.ast import expressions as ex


class _Bounds(NamedTuple):
    wording: str
    low: float = float("-inf")
    high: float = float("inf")
    excluded: tuple[float, ...] = ()
    is_whole: bool = False


_COUNT = _Bounds("at least 1", 1, is_whole=True)
_SHARE = _Bounds("between 0 and 1", 0, 1)
NUMERIC = frozendict(
    {
        "discount": _Bounds(f"above 0 and at most {limits.DISCOUNT}", 0, limits.DISCOUNT, (0,)),
        "horizon": _COUNT,
        "steps": _COUNT,
        "seeds": _COUNT,
        "max_states": _COUNT,
        "tolerance": _SHARE,
        "epsilon": _SHARE,
        "rate": _Bounds("above 0 and at most 1", 0, 1, (0,)),
        "noise": _Bounds("at least 0", 0),
        "initial": _Bounds("a number"),
    }
)


def number_of(name: str, given: ex.Expression, checker: Checker) -> float:
    bounds = NUMERIC[name]
    if bounds.is_whole:
        value: float = checker.whole_number(given, f"`{name}`")
    else:
        value = float(checker.constant(given, "number"))
    if not bounds.low <= value <= bounds.high or value in bounds.excluded:
        raise error(f"`{name}` must be {bounds.wording}, not {show(value)}", given.span)
    return value


def choice_of(
    given: ex.Expression, choices: Collection[str], checker: Checker, what: str = "value"
) -> str:
    """One of some words: written bare, or as a string, so that a constant can hold it."""
    if isinstance(given, ex.Name) and (
        given.text in choices or given.text not in checker.names.values
    ):
        word = given.text
    else:
        word = checker.constant(given, "string")
    if word not in choices:
        raise unknown(what, ex.Name(word, span=given.span), choices)
    return word
