"""The value of a setting: from a `name = value` line, or as a user gives it outside the spec."""

import math
import numbers
import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from rmlang import limits
from rmlang.compiler.semantics.errors import suggestion
from rmlang.compiler.semantics.terms import show
from rmlang.compiler.semantics.type_checking import Checker
from rmlang.diagnostics import Span, error
from rmlang.model.settings import Setting
from rmlang.model.spec import Constant
from rmlang.syntax.ast import expressions as ex
from rmlang.syntax.building import number_value

_NONE = "none"
_WANTED = frozendict(
    {
        "number": ("a finite number", (int, float)),
        "whole": ("a whole number", (int,)),
        "truth": ("`true` or `false`", (bool,)),
        "word": ("a word", (str,)),
        "inference": ("a word", (str,)),
        "any": ("a number, a truth value or a word", (int, float, bool, str)),
    }
)


def value_of(name: str, setting: Setting, given: ex.Expression, checker: Checker) -> Any:
    if setting.may_be_none and ex.is_word(given, _NONE) and _NONE not in setting.choices:
        return None
    if setting.is_list:
        return tuple(_one_value(name, setting, item, checker) for item in items_of(given))
    return _one_value(name, setting, given, checker)


def items_of(given: ex.Expression) -> Sequence[ex.Expression]:
    return given.items if isinstance(given, ex.Listing) else (given,)


def choice_of(
    given: ex.Expression,
    choices: Collection[str],
    checker: Checker,
    what: str = "value",
    notes: Sequence[str] = (),
) -> str:
    """One of some words: written bare, or as a string, so that a constant can hold it."""
    word: str = _bare_word(given, choices, checker) or checker.constant(given, "string")
    if word not in choices:
        raise error(f"unknown {what} `{word}`", given.span, suggestion(word, choices), notes)
    return word


def swept_value(name: str, setting: Setting, given: object) -> Any:
    """From a Python value or its text, by the rules of a `learn` block."""
    if setting.may_be_none and given in (None, _NONE) and given not in setting.choices:
        return None
    value = constant_from(given, is_string=setting.kind in ("word", "inference"))
    if value is None and setting.kind == "any" and isinstance(given, str):
        value = given
    if setting.kind == "whole" and isinstance(value, float) and value.is_integer():
        value = int(value)
    wanted, types = _WANTED[setting.kind]
    if type(value) not in types:
        raise error(f"`{name}` must be {wanted}")
    return _checked(name, setting, value, None)


def constant_from(given: object, is_string: bool) -> Constant | None:
    """From a Python value or its text. None if it is nothing that a spec could hold."""
    if isinstance(given, str):
        return _from_text(given, is_string)
    if isinstance(given, bool | np.bool_):
        return bool(given)
    if isinstance(given, numbers.Integral) and abs(int(given)) < limits.WHOLE_NUMBER:
        return int(given)
    try:
        return float(given) if isinstance(given, numbers.Real) and math.isfinite(given) else None
    except OverflowError:
        return None


def _from_text(text: str, is_string: bool) -> Constant | None:
    if is_string:
        return unicodedata.normalize("NFC", re.sub(r'\A"(.*)"\Z', r"\1", text))
    if text.strip() in ("true", "false"):
        return text.strip() == "true"
    try:
        return number_value(text.strip())
    except ValueError:
        return None


def _one_value(name: str, setting: Setting, given: ex.Expression, checker: Checker) -> Any:
    value: Any
    match setting.kind:
        case "whole":
            value = checker.whole_number(given, f"`{name}`")
        case "number" | "truth" as kind:
            value = checker.constant(given, kind)
        case other:
            word = _bare_word(given, setting.choices, checker)
            value = word or checker.constant(given, "string" if other == "word" else None)
    return _checked(name, setting, value, given.span)


def _bare_word(given: ex.Expression, choices: Collection[object], checker: Checker) -> str | None:
    if isinstance(given, ex.Name) and (
        given.text in choices or given.text not in checker.names.values
    ):
        return given.text
    return None


def _checked(name: str, setting: Setting, value: Any, span: Span | None) -> Any:
    if setting.choices and value not in setting.choices:
        hint = suggestion(str(value), map(str, setting.choices))
        raise error(
            f"unknown {name} `{value if isinstance(value, str) else show(value)}`", span, hint
        )
    if setting.kind in ("number", "whole"):
        setting.bounds.check(name, value, span)
    if setting.kind == "number":
        # A default such as `n=3` may be a count, or a number that happens to be whole.
        return int(value) if setting.keeps_whole and value % 1 == 0 else float(value)
    return value
