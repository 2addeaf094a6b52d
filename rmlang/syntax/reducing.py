"""Tokens that are known to be right, to a parse tree with positions.

The tables and the tree's shape are Lark's. Its own parser takes several times as long, most of it
to find positions for the chains of rules that leave no node.
"""

from functools import cache
from typing import Any, NamedTuple

import lark
from lark.parsers.lalr_analysis import Shift

from rmlang.syntax.lalr import END_OF_TEXT, Position
from rmlang.syntax.lexer import Token


class Parsed(NamedTuple):
    rule: str
    children: list[Any]
    """Each is a `Parsed`, a `lark.Token`, or None for an `[optional]` part that is left out."""
    start: int
    end: int


class _Shape(NamedTuple):
    """How a rule's parts become its node."""

    origin: str
    name: str
    size: int
    kept: tuple[int | None, ...]
    is_spliced: bool
    """Whether its children go straight into its parent, as those of a `_rule` do."""
    gives_way: bool
    """Whether an only child stands for it, as in a `?rule`."""


def parse_tree(tokens: list[Token], rule: str) -> Parsed:
    conf = Position.at_start(rule).conf
    table = _table(rule)
    states = [conf.start_state]
    # Each entry has the children that a part gives to its parent, and its extent.
    stack: list[tuple[list[Any], int | None, int]] = []
    for kind, text, start, end, _ in tokens:
        while isinstance(step := table[states[-1]][kind], _Shape):
            if step.size == 1 and step.gives_way and step.kept == (0,) and len(stack[-1][0]) == 1:
                states.pop()
            else:
                rest = len(stack) - step.size
                stack[rest:] = [_reduced(step, stack[rest:])]
                del states[rest + 1 :]
            states.append(table[states[-1]][step.origin])
            if kind == END_OF_TEXT and states[-1] == conf.end_state:
                break
        else:
            states.append(step)
            stack.append(([lark.Token(kind, text)], start, end))
    tree: Parsed = stack[0][0][0]
    return tree


def _reduced(
    shape: _Shape, parts: list[tuple[list[Any], int | None, int]]
) -> tuple[list[Any], int | None, int]:
    children: list[Any] = []
    for index in shape.kept:
        if index is None:
            children.append(None)
        elif children:
            children += parts[index][0]
        else:
            # Not a copy, or a list of n items would cost n².
            children = parts[index][0]
    placed = [part for part in parts if part[1] is not None]
    start, end = (placed[0][1], placed[-1][2]) if placed else (None, 0)
    if not (shape.is_spliced or (shape.gives_way and len(children) == 1)):
        children = [Parsed(shape.name, children, start or 0, end)]
    return children, start, end


@cache
def _table(rule: str) -> dict[int, dict[str, Any]]:
    """For each state and symbol: the state to go to, or the shape of the rule that is complete."""
    shape = cache(_shape)
    return {
        state: {
            str(kind): argument if action is Shift else shape(argument)
            for kind, (action, argument) in actions.items()
        }
        for state, actions in Position.at_start(rule).conf.states.items()
    }


def _shape(rule: Any) -> _Shape:
    symbols = iter(enumerate(rule.expansion))
    kept: list[int | None] = []
    for is_left_out in rule.options.empty_indices or [False] * len(rule.expansion):
        index, symbol = (None, None) if is_left_out else next(symbols)
        if not getattr(symbol, "filter_out", False):
            kept.append(index)
    origin = str(rule.origin.name)
    name = str(rule.alias or origin)
    gives_way = rule.options.expand1 and not rule.alias
    return _Shape(origin, name, len(rule.expansion), tuple(kept), name[0] == "_", gives_way)
