"""Bounded variables, of a world or of a machine, and the updates that set them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rmlang.compiler.semantics.errors import Report, by_name, each, twice, unknown
from rmlang.compiler.semantics.names import Scope
from rmlang.compiler.semantics.terms import (
    Fault,
    Kind,
    Slot,
    Term,
    apply,
    has_fractions,
    show,
    snapped,
)
from rmlang.compiler.semantics.type_checking import Checker
from rmlang.diagnostics import RmlangError, Span, error
from rmlang.syntax.ast import expressions as ex
from rmlang.syntax.ast import tree


@dataclass(frozen=True)
class Domain:
    """A variable takes the whole numbers from `low` to `high`."""

    name: str
    kind: Kind
    low: int
    high: int
    initial: int | None = None
    """None starts it uniformly."""

    @property
    def size(self) -> int:
        return self.high - self.low + 1

    @property
    def names(self) -> tuple[str, ...] | None:
        if self.kind == "truth":
            return ("false", "true")
        return self.kind if isinstance(self.kind, tuple) else None

    def show(self, value: int) -> str:
        return self.names[value] if self.names else str(value)

    def misfit(self, value: Any, span: Span | None, row: int = 0) -> Fault:
        is_whole = value % 1 == 0
        cause = f"outside its range {self.low}..{self.high}" if is_whole else "not a whole number"
        hint = (
            "guard the update, or bound it with `min` or `max`" if is_whole else "`//` rounds down"
        )
        return Fault(f"`{self.name}` would become {show(value)}, which is {cause}", span, row, hint)


@dataclass(frozen=True, eq=False)
class Update:
    slot: int
    value: Term
    span: Span | None = None


def declare(
    declarations: Iterable[tree.Var], checker: Checker, taken: Mapping[str, str]
) -> tuple[Domain, ...]:
    """`taken` says what each name is that a variable cannot have, besides those of constants."""
    report, domains = Report(), []
    for name, declaration in by_name(declarations, "variable", report).items():
        with report.attempt():
            if name in taken:
                raise error(f"`{name}` is already {taken[name]}", declaration.name.span)
            if other := checker.names.values.get(name):
                raise RmlangError(
                    twice(f"the name `{name}`", declaration.name.span, other.name.span)
                )
            domains.append(_domain(declaration, checker))
    report.finish()
    return tuple(domains)


def _domain(declaration: tree.Var, checker: Checker) -> Domain:
    name, values, start = declaration.name.text, declaration.domain, declaration.initial
    kind: Kind
    if isinstance(values, ex.Range):
        kind = "number"
        low, high = (checker.whole_number(one, "a bound") for one in (values.low, values.high))
        if low > high:
            raise error(f"the range {low}..{high} is empty", values.span)
    elif isinstance(values, tuple):
        first: dict[str, ex.Name] = {}
        for value in values:
            if first.setdefault(value.text, value) is not value:
                raise RmlangError(twice(f"`{value.text}`", value.span, first[value.text].span))
        kind, low, high = tuple(first), 0, len(first) - 1
    else:
        kind, low, high = "truth", 0, 1
    if ex.is_word(start, "any"):
        return Domain(name, kind, low, high)
    initial = snapped(checker.constant(start, kind))
    if initial % 1 or not low <= initial <= high:
        message = f"`{name}` cannot start at {show(initial)}"
        raise error(message, start.span, f"it takes the whole numbers {low}..{high}")
    return Domain(name, kind, low, high, int(initial))


def slots(domains: Sequence[Domain], first: int = 0) -> dict[str, Term]:
    return {one.name: Slot(one.kind, index) for index, one in enumerate(domains, first)}


def check_updates(
    assignments: tuple[tree.Assignment, ...],
    domains: Sequence[Domain],
    scope: Scope,
    checker: Checker,
) -> tuple[Update, ...]:
    names = [domain.name for domain in domains]

    def check(assignment: tree.Assignment) -> Update:
        name = assignment.name
        if name.text in checker.names.values:
            raise error(f"`{name.text}` is not a variable, and cannot be set", name.span)
        if name.text not in names:
            if role := checker.names.role(name.text):
                raise error(f"`{name.text}` is {role}, which {scope.place} cannot set", name.span)
            raise unknown("variable", name, names)
        slot = names.index(name.text)
        value = checker.check(assignment.value, scope, domains[slot].kind)
        if value.kind == "number" and has_fractions(value):
            value = apply("number", "snap", value)
        return Update(slot, value, assignment.span)

    if not assignments:
        return ()
    report = Report()
    by_name(assignments, "the new value of", report)
    report.finish()
    return each(check, assignments)
