"""LTL on finite traces, as rules.

Spot reads every set of a formula's labels as a letter, so twelve goals cost it half a million
edges. It is therefore given only the parts under the Boolean operators, and those are combined
over the letters that can occur. For the same reason, Spot leaves a long errand nondeterministic,
and it is made deterministic here, on those letters alone.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, Literal

from rmlang import limits
from rmlang.compiler import spot_process
from rmlang.diagnostics import Span, error
from rmlang.model.alphabet import Letter
from rmlang.model.languages import ALWAYS, NEVER, Combination, Complement, Language
from rmlang.syntax.formulas import (
    Binary,
    Bounded,
    Formula,
    Junction,
    Label,
    Ltl,
    Truth,
    Unary,
    children,
    count,
    labels_in,
)

_FEW_LABELS = 8
_DISTRIBUTES_OVER = {"G": "&", "F": "|", "X": "&|", "WX": "&|"}
_WEAK: dict[str, Literal["W", "R"]] = {"U": "W", "W": "W", "M": "R", "R": "R"}
_STRONG: dict[str, Literal["U", "M"]] = {"U": "U", "W": "U", "M": "M", "R": "M"}


def ltl_language(formula: Ltl) -> Language:
    return _split(formula, {})


def unbroken(formula: Ltl, hopeful: bool = True) -> Ltl:
    """What a prefix satisfies until it breaks `formula`: whatever is not yet due counts as met.

    This is the weak view of a truncated trace. Under a negation it turns into the strong view,
    in which only what has already happened counts.
    """
    span = formula.span
    following: Literal["X", "WX"] = "WX" if hopeful else "X"
    match formula:
        case Unary("!", operand):
            return replace(formula, operand=unbroken(operand, not hopeful))
        case Unary("F" | "G" as op) if (op == "F") == hopeful:
            return Truth(hopeful, span=span)
        case Unary("F" | "G", operand):
            return replace(formula, operand=unbroken(operand, hopeful))
        case Unary(operand=operand):
            return Unary(following, unbroken(operand, hopeful), span=span)
        case Bounded(op, low, high, operand):
            operand = unbroken(operand, hopeful)
            if op in ("X", "WX"):
                return Bounded(following, low, high, operand, span=span)
            window = replace(formula, operand=operand)
            if (op == "F") != hopeful:
                return window
            # A window that the trace stops inside has neither refuted `F` nor confirmed `G`.
            edge = Bounded(following, high, high, Truth(not hopeful, span=span), span=span)
            return Junction("|" if hopeful else "&", (window, edge), span=span)
        case Junction(operands=operands):
            return replace(formula, operands=tuple(unbroken(one, hopeful) for one in operands))
        case Binary("->", left, right):
            return Binary("->", unbroken(left, not hopeful), unbroken(right, hopeful), span=span)
        case Binary("<->", left, right) if _is_temporal(formula):
            ways = Binary("->", left, right, span=span), Binary("->", right, left, span=span)
            return unbroken(Junction("&", ways, span=span), hopeful)
        case Binary(op, left, right) if op != "<->":
            until = (_WEAK if hopeful else _STRONG)[op]
            return Binary(until, unbroken(left, hopeful), unbroken(right, hopeful), span=span)
    return formula


class _Translated(Language):
    """One of Spot's automata, with its atoms bound to labels. A state is a set of Spot's."""

    def __init__(self, automaton: Any, labels: tuple[str, ...]) -> None:
        self.labels, self.start = labels, frozenset([automaton["start"]])
        self._tests: list[list[int]] = automaton["tests"]
        self._edges: list[list[list[int]]] = automaton["edges"]
        self._accepting = {state for state, final in enumerate(automaton["accepting"]) if final}
        self._safe = {state for state in self._accepting if [1, state] in self._edges[state]}
        self._moves: dict[tuple[int, Letter], list[int]] = {}

    def advance(self, state: frozenset[int], letter: Letter) -> tuple[Hashable, bool]:
        targets: set[int] = set()
        for one in state:
            if (one, letter) not in self._moves:
                self._moves[one, letter] = list(self._targets(one, letter))
            targets.update(self._moves[one, letter])
        if not self._safe.isdisjoint(targets):
            return ALWAYS, True
        return frozenset(targets) or NEVER, not self._accepting.isdisjoint(targets)

    def _targets(self, state: int, letter: Letter) -> Iterator[int]:
        for test, target in self._edges[state]:
            while test > 1:
                atom, absent, present = self._tests[test]
                test = present if self.labels[atom] in letter else absent
            if test:
                yield target


def _split(formula: Ltl, translated: dict[str, Any]) -> Language:
    """`translated` holds Spot's answers, since many parts differ only in their labels."""
    span = formula.span
    match formula if _is_temporal(formula) else None:
        case Unary("!", operand):
            return Complement(_split(operand, translated))
        case Junction(op, operands):
            return Combination(op, [_split(operand, translated) for operand in operands])
        case Binary("->" | "<->" as op, left, right):
            parts = Complement(_split(left, translated)), _split(right, translated)
            return Combination("|" if op == "->" else "^", parts)
        case Unary(op, Junction(inner, operands) as junction) if inner in _DISTRIBUTES_OVER[
            op
        ] and _is_temporal(junction):
            each = [Unary(op, operand, span=operand.span) for operand in operands]
            return Combination(inner, [_split(part, translated) for part in each])
    labels = tuple(dict.fromkeys(label.name for label in labels_in(formula)))
    text = _for_spot(formula, {label: f"p{index}" for index, label in enumerate(labels)})
    if text not in translated:
        is_long_errand = len(labels) > _FEW_LABELS and _is_errand(formula)
        translated[text] = spot_process.translate(text, not is_long_errand, span)
    return _Translated(translated[text], labels)


def _is_temporal(formula: Formula) -> bool:
    if isinstance(formula, Label | Truth):
        return False
    if isinstance(formula, Unary | Binary | Junction) and formula.op in (
        "!",
        "&",
        "|",
        "->",
        "<->",
    ):
        return any(map(_is_temporal, children(formula)))
    return True


def _is_errand(formula: Ltl) -> bool:
    """Whether no step starts an obligation anew, so that an automaton need only guess the order."""
    match formula:
        case Unary("F" | "X" | "WX", rest) | Bounded("X" | "WX", operand=rest):
            return _is_errand(rest)
        case Unary("G", invariant):
            return not _is_temporal(invariant)
        case Binary("U" | "W" | "->", meanwhile, rest):
            return not _is_temporal(meanwhile) and _is_errand(rest)
        case Junction(operands=operands):
            return all(map(_is_errand, operands))
    return not _is_temporal(formula)


def _for_spot(formula: Ltl, atoms: dict[str, str]) -> str:
    """Spot would read a user's `Gold` as `G old`, and its own next is the weak one."""
    match formula:
        case Label(name):
            return atoms[name]
        case Truth(value):
            return "1" if value else "0"
        case Unary(op, operand):
            return f"{ {'X': 'X[!]', 'WX': 'X'}.get(op, op) }({_for_spot(operand, atoms)})"
        case Bounded(op, low, high, operand):
            _check_bound(count(high), formula.span)
            steps = f"{count(low)}:{count(high)}"
            window = f"F[{steps}!]" if op in ("X", "F") else f"G[{steps}]"
            return f"{window}({_for_spot(operand, atoms)})"
        case Junction(op, operands):
            return op.join(f"({_for_spot(operand, atoms)})" for operand in operands)
        case Binary(op, left, right):
            return f"({_for_spot(left, atoms)}) {op} ({_for_spot(right, atoms)})"


def _check_bound(steps: int, span: Span) -> None:
    if steps > limits.AUTOMATON_STATES:
        raise error(
            f"counting these steps takes more states than the limit of {limits.AUTOMATON_STATES:,}",
            span,
        )
