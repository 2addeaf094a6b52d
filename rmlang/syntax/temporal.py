"""Prefix temporal operators, whose plain `X` is strong here and weak in some other tools."""

from typing import Any, Literal, NamedTuple

from rmlang.diagnostics import Diagnostic, RmlangError, Span, error
from rmlang.syntax.ast.expressions import Expression
from rmlang.syntax.ast.formulas import Bounded, Junction, Ltl, Truth, Unary

type PlainNext = Literal["strong", "weak", "unsaid"]
"""Where it is unsaid it is strong, unless `X[!]` stands beside it."""

_SPELLINGS = frozendict({"◇": "F", "□": "G", "○": "X"})


class Bounds(NamedTuple):
    """What stands in square brackets: counts of steps, and Spot's `!`."""

    counts: list[Expression]
    strong: bool


def operators(word: str) -> list[Any]:
    """`GF` is two operators, and `WX` one."""
    return [word] if word == "WX" else [_SPELLINGS.get(letter, letter) for letter in word]


class Temporal:
    """Builds the operators of one text."""

    def __init__(self, plain_next: PlainNext) -> None:
        self._plain_next = plain_next
        self._first_next: dict[bool, Span] = {}
        """Of those with a `!`, and of those without."""

    def __call__(self, span: Span, word: str, bounds: Bounds | None, operand: Ltl) -> Ltl:
        for op in reversed(operators(str(word))):
            operand = self._applied(op, bounds or Bounds([], strong=False), operand, span)
            bounds = None
        return operand

    def _applied(self, op: Any, bounds: Bounds, operand: Ltl, span: Span) -> Ltl:
        counts, strong = bounds
        is_next = op.endswith("X")
        if op == "WX" and strong:
            raise error("`WX` is the weak next, and `!` marks the strong one", span, "write `X[!]`")
        if (counts or strong) and (len(counts) < 2) != is_next:
            takes, example = ("one count", "3") if is_next else ("a range", "0:3")
            raise error(
                f"`{op}` takes {takes} of steps", span, f"write it like `{op}[{example}] a`"
            )
        is_weak = self._plain_next == "weak" and not strong
        if op == "X":
            self._note_next(strong, span)
            op = "WX" if is_weak else "X"
        if not counts:
            return Unary(op, operand, span=span)
        window, last = Bounded(op, counts[0], counts[-1], operand, span=span), counts[-1]
        # Spot's weak `F` holds, and its strong `G` fails, where the trace ends inside the window.
        if op == "F" and is_weak:
            cut_short = Bounded("WX", last, last, Truth(False, span=span), span=span)
            return Junction("|", (window, cut_short), span=span)
        if op == "G" and strong:
            goes_on = Bounded("X", last, last, Truth(True, span=span), span=span)
            return Junction("&", (window, goes_on), span=span)
        return window

    def _note_next(self, strong: bool, span: Span) -> None:
        self._first_next.setdefault(strong, span)
        if self._plain_next == "unsaid" and len(self._first_next) == 2:
            raise RmlangError(
                Diagnostic(
                    "a plain `X` beside `X[!]` is ambiguous: it is strong here, but weak in Spot",
                    self._first_next[False],
                    "to read it as Spot does, pass `--weak-next` (in Python, `weak_next=True`); "
                    "or write each next as `X[!]` or `WX`",
                    related=((self._first_next[True], "this one is strong"),),
                )
            )
