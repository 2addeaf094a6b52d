"""The place of a syntax error, as those that explain it see it."""

from dataclasses import dataclass
from functools import cached_property

from rmlang.diagnostics import Diagnostic, Source, Span
from rmlang.syntax.lalr import Position
from rmlang.syntax.lexer import Token


@dataclass(frozen=True)
class UnexpectedToken:
    """A token that the grammar cannot take, and what stands around it."""

    source: Source
    before: list[Token]
    """The statement up to it."""
    token: Token
    after: list[Token]
    position: Position

    @cached_property
    def expected(self) -> frozenset[str]:
        return frozenset(self.position.expected())

    @property
    def previous(self) -> Token:
        return self.before[-1] if self.before else Token("", "", -1, -1)

    @property
    def following(self) -> Token:
        return self.after[0] if self.after else self.token

    @property
    def opens_map(self) -> bool:
        """Whether a map's rows follow without their quotes. They would all be errors too."""
        begins = [token.text for token in self.before[:2]] == ["map", "="]
        return begins and not any(token.kind in ("LPAR", "LONG_STRING") for token in self.before)

    def follows(self, kind: str) -> bool:
        return any(token.kind == kind for token in self.before)

    def say(
        self,
        message: str,
        help: str | None = None,
        at: Token | None = None,
        to: Token | None = None,
    ) -> Diagnostic:
        first = at or self.token
        if first.text == "\n" and self.before:
            first = first._replace(start=self.previous.end, end=self.previous.end)
        return Diagnostic(message, Span(self.source, first.start, (to or first).end), help)
