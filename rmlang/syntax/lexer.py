"""Text to tokens, with unclosed brackets found and closed."""

from collections import Counter
from typing import Any, NamedTuple

from rmlang import limits
from rmlang.diagnostics import Source, Span, error
from rmlang.syntax.lalr import END_OF_TEXT, Position, parser

CLOSERS = frozendict({"{": "}", "(": ")", "[": "]"})
_CLOSER_KINDS = frozendict({"}": "RBRACE", ")": "RPAR", "]": "RSQB"})


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int
    indent: int | None = None
    """Its column, if it is the first of its line."""


def tokenize(source: Source) -> list[Token]:
    """A run of line ends is one token, and the last token is the end of the text."""
    tokens: list[Token] = []
    first = True
    lexer: Any = parser().parse_interactive(source.text, "spec").lexer_thread
    for found in lexer.lex(None):
        is_line_end = found.value == "\n"
        if not (first and is_line_end):
            indent = found.column if first else None
            tokens.append(Token(found.type, found.value, found.start_pos, found.end_pos, indent))
        first = is_line_end
        if len(tokens) > limits.FILE_TOKENS:
            limit = f"the limit of {limits.FILE_TOKENS:,}"
            raise error(f"{source.name} has more words and signs than {limit}")
    if tokens and first:
        tokens.pop()
    end = tokens[-1].end if tokens else 0
    return [*tokens, Token(END_OF_TEXT, "", end, end)]


class _Open(NamedTuple):
    token: Token
    indent: int
    is_laid_out: bool
    """Whether indentation can tell where it ends."""


def close_brackets(tokens: list[Token], source: Source) -> tuple[list[Token], list[Span]]:
    """Add each missing bracket where the layout puts it. Also return what each encloses."""
    counts = Counter(token.text for token in tokens)
    missing = {opener: counts[opener] - counts[closer] for opener, closer in CLOSERS.items()}
    if max(missing.values()) <= 0:
        return tokens, []
    top_level = Position.at_start("spec")
    mended: list[Token] = []
    unclosed: list[Span] = []
    opened: list[_Open] = []
    indent = 0

    def is_past(bracket: _Open, token: Token, following: Token) -> bool:
        if token.kind == END_OF_TEXT:
            return True
        if token.text in _CLOSER_KINDS:
            is_outdented = token.indent is not None and token.indent < bracket.indent
            return is_outdented or token.text != CLOSERS[bracket.token.text]
        if token.indent is None or token.indent > bracket.indent or token.text == "{":
            return False
        return bracket.is_laid_out or top_level.takes(token.kind, following.kind)

    for number, token in enumerate(tokens):
        following, second = (tokens[min(number + ahead, len(tokens) - 1)] for ahead in (1, 2))
        while opened and missing[opened[-1].token.text] > 0:
            if not is_past(opened[-1], token, following):
                break
            opener = opened.pop().token
            missing[opener.text] -= 1
            place = len(mended) - (mended[-1].text == "\n")
            closer, end = CLOSERS[opener.text], mended[place - 1].end
            mended.insert(place, Token(_CLOSER_KINDS[closer], closer, end, end))
            unclosed.append(Span(source, opener.start, end))
        indent = token.indent or indent
        if token.text in CLOSERS:
            is_laid_out = following.text != "\n" or (second.indent or 0) > indent
            opened.append(_Open(token, indent, is_laid_out))
        elif opened and token.text == CLOSERS[opened[-1].token.text]:
            opened.pop()
        mended.append(token)
    return mended, unclosed
