"""The grammar's LALR tables, and a way to ask them what may come next without parsing."""

import contextlib
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple
from zlib import crc32

import lark
from lark.parsers.lalr_analysis import Shift
from platformdirs import user_cache_path

from rmlang.folders import bundled

END_OF_TEXT = "$END"
_OPTIONS = frozendict(
    parser="lalr",
    lexer="basic",
    start=["spec", "ltl", "regex", "mistake"],
    propagate_positions=True,
)


@cache
def parser() -> lark.Lark:
    grammar = (bundled("grammar") / "rmlang.lark").read_bytes()
    # The cache is a pickle, so it belongs in the user's own folder. Lark does without it where
    # it cannot be read or written.
    folder = user_cache_path("rmlang")
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    # Lark rebuilds a cache that was made with other options, so they are part of its name.
    checksum = crc32(grammar + repr(_OPTIONS).encode())
    version = f"{checksum:x}-{lark.__version__}-{sys.implementation.cache_tag}"
    return lark.Lark(grammar.decode(), cache=str(folder / f"grammar-{version}.pickle"), **_OPTIONS)


@cache
def spellings() -> dict[str, str]:
    """The text of each terminal that has only one."""
    return {one.name: one.pattern.value for one in parser().terminals if one.pattern.type == "str"}


@cache
def keywords() -> frozenset[str]:
    return frozenset(kind for kind, text in spellings().items() if text.isalpha())


class Position(NamedTuple):
    """The parser's stack of states. It never changes, so trying a token out costs nothing."""

    actions: dict[str, tuple[Any, Any]]
    below: Position | None
    conf: Any

    @classmethod
    def at_start(cls, rule: str) -> Position:
        conf = parser().parse_interactive(start=rule).parser_state.parse_conf
        return cls(conf.states[conf.start_state], None, conf)

    def after(self, kind: str) -> Position | None:
        """Where a token of this kind leads; None if it cannot come here."""
        top: Any = self
        conf = self.conf
        while (entry := top.actions.get(kind)) is not None:
            action, argument = entry
            if action is Shift:
                return Position(conf.states[argument], top, conf)
            for _ in argument.expansion:
                top = top.below
            state = top.actions[argument.origin.name][1]
            top = Position(conf.states[state], top, conf)
            if kind == END_OF_TEXT and state == conf.end_state:
                return self
        return None

    def takes(self, *kinds: str) -> bool:
        position = self.after(kinds[0])
        return position is not None and (len(kinds) == 1 or position.takes(*kinds[1:]))

    def expected(self) -> Iterator[str]:
        return (kind for kind in self.actions if kind.isupper() and self.takes(kind))
