"""A constant's value: as declared, as an import binds it, or as the user sets it."""

import unicodedata
from collections.abc import Callable, Collection, Mapping

from rmlang.compiler.semantics.errors import suggestion
from rmlang.compiler.semantics.imports import Program
from rmlang.compiler.semantics.kinds import describe, literal
from rmlang.compiler.semantics.names import Names
from rmlang.compiler.semantics.settings import constant_from
from rmlang.compiler.semantics.terms import show
from rmlang.compiler.semantics.type_checking import Checker
from rmlang.compiler.worlds import grids
from rmlang.diagnostics import Diagnostic, RmlangError, Span, did_you_mean, error
from rmlang.model.spec import Constant
from rmlang.syntax.ast import tree
lazy from rmlang.syntax.errors.messages import number_help


class Constants:
    def __init__(
        self,
        program: Program,
        names: Names,
        given: Mapping[str, object],
        is_setting: Callable[[str], bool],
    ) -> None:
        self.declared = {n: one for n, one in names.values.items() if isinstance(one, tree.Const)}
        self.overrides: dict[str, Constant] = {}
        self._bindings = program.bindings
        self._given = {unicodedata.normalize("NFC", name): value for name, value in given.items()}
        for name in self._given:
            if name not in self.declared:
                raise _no_constant(name, self._given[name], self.declared, is_setting(name))

    def value_of(self, const: tree.Const, checker: Checker) -> Constant:
        name = const.name.text
        value: Constant = checker.constant(const.value)
        if name in self._given:
            self.overrides[name] = overriding(name, value, self._given[name], const.name.span)
            return self.overrides[name]
        # What an importer binds goes before what the files that it imports have bound.
        bindings = [one for one in self._bindings if one.assignment.name.text == name]
        bound = [
            (checker.constant(one.assignment.value, literal(value).kind), one.assignment.span)
            for one in bindings
            if not any(one.file in other.reaches for other in bindings)
        ]
        for other, span in bound[1:]:
            if other != bound[0][0]:
                message = f"two imports give `{name}` different values"
                related = ((bound[0][1], f"here it is {show(bound[0][0])}"),)
                raise RmlangError(Diagnostic(message, span, related=related))
        return bound[0][0] if bound else value


def _no_constant(
    name: str, value: object, declared: Collection[str], is_setting: bool
) -> RmlangError:
    if is_setting:
        home, shown = "a `learn` block", f"{value!s:.80}"
        option = f"--{name} {shown}" if name in ("steps", "seeds") else f"--sweep {name}={shown}"
        hint = f"write `{name} = {shown}` in the block"
        hint += f", or use `rmlang run {option}`" * (name != "advice")
    elif name in ("discount", "horizon", *grids.SETTINGS) and not did_you_mean(name, declared):
        home = "the environment"
        hint = f"declare `const {name} = …`, and write `{name} = {name}` in the environment"
    else:
        hint = suggestion(name, declared) or "only a `const` of the spec can be set"
        return error(f"cannot set `{name}`: the spec has no such constant", None, hint)
    return error(f"cannot set `{name}`: it is a setting of {home}, not a constant", None, hint)


def overriding(name: str, declared: Constant, given: object, span: Span | None = None) -> Constant:
    """A value that a user gives, or its text, as a constant of the kind that is `declared`."""
    kind = literal(declared).kind
    value = constant_from(given, kind == "string")
    if value is None or literal(value).kind != kind:
        wanted = "a finite number" if kind == "number" else describe(kind)
        hint = "write `true` or `false`" if kind == "truth" else number_help(str(given)[:80])
        message = f"cannot set `{name}` to `{given!s:.80}`: it must be {wanted}"
        raise error(message, span, hint)
    return value
