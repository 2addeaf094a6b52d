"""The words that other tools write for constants, and `last`."""

from collections.abc import Callable

from rmlang.syntax.ast.formulas import Formula, Label, Ltl, Regex, Truth, Unary, with_children

_TRUTHS = frozendict({"tt": True, "1": True, "ff": False, "0": False})
_TRUTHS_IN_ANY_CASE = frozendict(true=True, false=False)


def with_constants[Tree: Formula](formula: Tree, is_declared: Callable[[str], bool]) -> Tree:
    """A quoted or declared name stays a label. So does `last` in a regular expression."""
    is_ltl = not isinstance(formula, Regex)

    def resolved(part: Formula) -> Formula:
        if not isinstance(part, Label):
            return with_children(part, resolved)
        if part.quoted or is_declared(part.name) or (part.name.lower() == "last" and not is_ltl):
            return part
        return meaning(part) or part

    return resolved(formula)  # type: ignore[return-value]


def meaning(word: Label) -> Ltl | None:
    name, span = word.name, word.span
    if name.lower() == "last":
        return Unary("WX", Truth(False, span=span), span=span)
    value = _TRUTHS.get(name, _TRUTHS_IN_ANY_CASE.get(name.lower()))
    return None if value is None else Truth(value, span=span)
