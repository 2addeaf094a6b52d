"""The settings of a user's algorithm, read from the keywords of its constructor."""

import inspect
import numbers
from annotationlib import Format
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin

from rmlang.diagnostics import error
from rmlang.model.settings import STANDARD, Kind, Setting

_KINDS: frozendict[object, Kind] = frozendict(
    {bool: "truth", int: "whole", float: "number", str: "word"}
)
_RESERVED = frozendict(
    steps="read `problem.steps`",
    advice="read `problem.advice`",
    task="read `problem.machine`, with `sees_machine=True`",
    **dict.fromkeys(["seeds", "tolerance", "causes"], "give the keyword another name"),
)


def settings_of(name: str, build: Callable[..., object]) -> dict[str, Setting]:
    """A keyword whose values no spec could write is not a setting, and keeps its default."""
    try:
        signature = inspect.signature(build, eval_str=True)
    except NameError:  # An annotation is for the type checker alone.
        signature = inspect.signature(build, annotation_format=Format.FORWARDREF)
    parameters = list(signature.parameters.values())
    if not parameters or parameters[0].kind > inspect.Parameter.VAR_POSITIONAL:
        hint = "write `def __init__(self, problem: rmlang.Problem, alpha: float = 0.5)`"
        raise error(f"the algorithm `{name}` must take the problem first", help=hint)
    settings = {}
    for one in parameters[1:]:
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            continue
        if one.name in _RESERVED:
            message = f"`{one.name}` is a setting of every run, so `{name}` cannot have its own"
            raise error(message, help=_RESERVED[one.name])
        if setting := None if one.kind is one.POSITIONAL_ONLY else _setting(one):
            settings[one.name] = setting
        elif one.default is one.empty:
            message = f"no spec could give `{name}` its `{one.name}`"
            raise error(message, help="give it a default, or make it a number, a bool or a str")
    return settings


def _setting(parameter: inspect.Parameter) -> Setting | None:
    is_required = parameter.default is parameter.empty
    default = None if is_required else _plain(parameter.default)
    if default is NotImplemented:
        return None
    if parameter.name == "inference" and (is_required or isinstance(default, str)):
        setting: Setting | None = STANDARD["inference"]
    elif parameter.annotation is parameter.empty or isinstance(parameter.annotation, str):
        setting = _like(default)
    else:
        setting = _annotated(parameter.annotation)
    if setting is None:
        return None
    if is_required:
        return replace(setting, if_missing=f"it has no default; write `{parameter.name} = …`")
    return replace(setting, default=default, may_be_none=setting.may_be_none or default is None)


def _plain(default: object) -> Any:
    """As a spec and a run folder would hold it."""
    if default is None or type(default) in _KINDS:
        return default
    if isinstance(default, numbers.Real) and type(default).__module__ == "numpy":
        return int(default) if isinstance(default, numbers.Integral) else float(default)
    if type(default) in (tuple, list) and isinstance(default, Sequence):
        items = tuple(map(_plain, default))
        return items if all(type(item) in _KINDS for item in items) else NotImplemented
    return NotImplemented


def _like(default: object) -> Setting:
    if isinstance(default, tuple):
        return replace(_like(default[0] if default else None), is_list=True)
    if type(default) is int:
        return Setting("number", keeps_whole=True)
    return Setting(_KINDS.get(type(default), "any"))


def _annotated(annotation: Any) -> Setting | None:
    annotation = getattr(annotation, "__value__", annotation)  # A `type` alias.
    origin, parts = get_origin(annotation), get_args(annotation)
    if annotation is Any:
        return Setting("any")
    if origin is Literal:
        choices = tuple(one for one in parts if one is not None)
        kinds = {_KINDS.get(type(one), "any") for one in choices}
        kind = kinds.pop() if len(kinds) == 1 else "any"
        return Setting(kind, choices=choices, may_be_none=None in parts)
    if origin is Union:
        found = [one for part in parts if part is not NoneType and (one := _annotated(part))]
        if not found:
            return None
        kinds = {one.kind for one in found}
        mixed = Setting("number" if kinds == {"whole", "number"} else "any", keeps_whole=True)
        return replace(found[0] if len(found) == 1 else mixed, may_be_none=NoneType in parts)
    if (origin or annotation) in (tuple, list, Sequence):
        item = _annotated(parts[0]) if parts else Setting("any")
        return replace(item, is_list=True) if item and not item.is_list else None
    return Setting(_KINDS[annotation]) if annotation in list(_KINDS) else None
