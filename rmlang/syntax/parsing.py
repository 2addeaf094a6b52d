"""The ways in: a file, or a formula alone."""

import unicodedata
from typing import Any, cast

import lark

from rmlang import limits
from rmlang.diagnostics import Source, error
from rmlang.syntax.ast.formulas import Ltl, Regex
from rmlang.syntax.ast.tree import Declaration
from rmlang.syntax.building import build
from rmlang.syntax.lalr import parser
from rmlang.syntax.lexer import Token
from rmlang.syntax.recognizer import recognize
from rmlang.syntax.temporal import PlainNext


def parse_spec(source: Source) -> tuple[Declaration, ...]:
    return cast(tuple[Declaration, ...], _parse(source, "spec"))


def parse_ltl(source: Source, weak_next: bool = False) -> Ltl:
    return cast(Ltl, _parse(source, "ltl", "weak" if weak_next else "unsaid"))


def parse_regex(source: Source) -> Regex:
    return cast(Regex, _parse(source, "regex"))


def normalized(source: Source) -> Source:
    """The text that spans refer to: composed Unicode, plain line ends, no byte-order mark."""
    if len(source.text) > limits.FILE_BYTES:
        raise error(f"{source.name} is larger than the limit of {limits.FILE_BYTES:,} bytes")
    text = source.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Source(source.name, unicodedata.normalize("NFC", text))


def _parse(source: Source, rule: str, plain_next: PlainNext = "strong") -> Any:
    source = normalized(source)
    return build(_parse_tree(recognize(source, rule), rule), source, plain_next)


def _parse_tree(tokens: list[Token], rule: str) -> lark.Tree[lark.Token]:
    """The recognizer has found that the grammar takes these tokens. The last ends the text."""
    feed = parser().parse_interactive(start=rule).feed_token
    for token in tokens:
        tree = feed(lark.Token(token.kind, token.text, token.start, end_pos=token.end))
    return cast(lark.Tree[lark.Token], tree)
