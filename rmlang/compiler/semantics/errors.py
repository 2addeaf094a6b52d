"""Collecting errors, so that one run reports all that are independent."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from rmlang import limits
from rmlang.diagnostics import Diagnostic, RmlangError, Span, did_you_mean
from rmlang.syntax.ast.expressions import Name


class Report:
    """Errors in the order found. One that is met twice, as in a `def` used twice, counts once."""

    def __init__(self) -> None:
        self.errors: dict[Diagnostic, None] = {}

    def add(self, *diagnostics: Diagnostic) -> None:
        self.errors.update(dict.fromkeys(diagnostics))
        if len(self.errors) >= limits.ERRORS_SHOWN:
            self.finish()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Note an error of the block, and go on after it."""
        try:
            yield
        except RmlangError as failure:
            self.add(*failure.diagnostics)

    def finish(self) -> None:
        if self.errors:
            raise RmlangError(*in_reading_order(self.errors)[: limits.ERRORS_SHOWN]) from None


def each[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> tuple[Result, ...]:
    """Like `map`, but a failure raises the errors of all the items."""
    report, results = Report(), []
    for item in items:
        try:
            results.append(function(item))
        except RmlangError as failure:
            report.add(*failure.diagnostics)
    report.finish()
    return tuple(results)


def in_reading_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(
        diagnostics, key=lambda one: (one.span.source.name, one.span.start) if one.span else ("", 0)
    )


class _Named(Protocol):
    @property
    def name(self) -> Name: ...


def by_name[Named: _Named](
    items: Iterable[Named], what: str, report: Report, help: str | None = None
) -> dict[str, Named]:
    """The first item of each name. A second one is an error."""
    found: dict[str, Named] = {}
    for item in items:
        first = found.setdefault(item.name.text, item)
        if first is not item:
            report.add(twice(f"{what} `{item.name.text}`", item.name.span, first.name.span, help))
    return found


def twice(what: str, second: Span, first: Span, help: str | None = None) -> Diagnostic:
    return Diagnostic(f"{what} is given twice", second, help, related=((first, "first here"),))


def unknown(what: str, name: Name, known: Iterable[str]) -> RmlangError:
    return RmlangError(
        Diagnostic(f"unknown {what} `{name.text}`", name.span, suggestion(name.text, known))
    )


def suggestion(name: str, known: Iterable[str]) -> str | None:
    """The nearest of the known names or, if none is near and they are few, all of them."""
    names = list(known)
    choices = f"choose from {listed(names)}" if 0 < len(names) <= 16 else None
    return did_you_mean(name, names) or choices


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
