"""Which term can stand where a given kind of value is needed."""

from dataclasses import replace

import numpy as np

from rmlang.compiler.semantics.errors import listed, suggestion
from rmlang.compiler.semantics.terms import Choice, Kind, Lookup, Term, Value, choice
from rmlang.diagnostics import Span, error
from rmlang.model.spec import Constant

_NAMES = frozendict({"number": "a number", "truth": "a truth value", "string": "a string"})


def describe(kind: Kind) -> str:
    if isinstance(kind, tuple):
        return f"one of {listed(kind[:8])}{', …' * (len(kind) > 8)}"
    return _NAMES.get(kind, "a value")


def literal(value: Constant) -> Value:
    if isinstance(value, bool):
        return Value("truth", value)
    return Value("string" if isinstance(value, str) else "number", value)


def common_kind(first: Kind, second: Kind) -> Kind:
    """The kind in which two values are compared."""
    if isinstance(second, tuple):
        is_wider = first == "string" or (isinstance(first, tuple) and set(first) < set(second))
        return second if is_wider else first
    return second if first == "unknown" else first


def converted(term: Term, kind: Kind, span: Span) -> Term:
    """A string stands for the value of that name in an enumeration."""
    if term.kind == kind:
        return term
    if isinstance(term, Choice):
        condition, *branches = term.operands
        return choice(condition, *(converted(branch, kind, span) for branch in branches))
    if term.kind == "unknown":
        return replace(term, kind=kind)
    if isinstance(kind, tuple) and isinstance(term, Value) and term.kind == "string":
        if term.value not in kind:
            raise error(f"`{term.value}` is not a value here", span, suggestion(term.value, kind))
        return Value(kind, kind.index(term.value))
    if isinstance(kind, tuple) and isinstance(term.kind, tuple) and set(term.kind) <= set(kind):
        return Lookup(kind, np.array([kind.index(name) for name in term.kind]), operands=(term,))
    raise error(
        f"expected {describe(kind)}, found {describe(term.kind)}", span, _help(term, kind, span)
    )


def _help(term: Term, kind: Kind, span: Span) -> str | None:
    text = span.text if len(span.text) <= 40 and "\n" not in span.text else "…"
    if isinstance(term, Value):
        return "write `true` or `false`" if (term.kind, kind) == ("number", "truth") else None
    if (term.kind, kind) == ("truth", "number"):
        return f"write `if {text} then 1 else 0`"
    if kind != "truth":
        return None
    if isinstance(term.kind, tuple):
        return f"compare it, as in `{text} == {term.kind[0]}`"
    return f"compare it, as in `{text} > 0`"
