"""Decide what each token is, and find every syntax error, before any tree is built."""

import re
from dataclasses import dataclass

from rmlang import limits
from rmlang.diagnostics import Diagnostic, RmlangError, Source, Span
from rmlang.syntax.lalr import END_OF_TEXT, Position, keywords
from rmlang.syntax.lexer import CLOSERS, Token, close_brackets, tokenize
lazy from rmlang.syntax.errors.messages import explain
lazy from rmlang.syntax.errors.unexpected import UnexpectedToken

_TEMPORAL = re.compile("[FGX]+|WX")
_UNTIL = frozenset("URWM")
_CONTINUING = frozenset({"_AND", "_OR", "COMMA", "PLUS", "MINUS", "STAR", "COMPARE", "EQUAL"})


def recognize(source: Source, rule: str) -> list[Token]:
    """The tokens of a text as the grammar's `rule` takes them."""
    tokens, unclosed = close_brackets(tokenize(source), source)
    recognizer = _Recognizer(source, tokens, rule)
    recognizer.run()
    errors = recognizer.errors
    places = [found.span.start for found in errors if found.span]
    strings = [token.start for token in tokens if token.kind.startswith("UNCLOSED")]
    for span in unclosed[: limits.ERRORS_SHOWN]:
        # An error inside a bracket may be why it looks unclosed: a string can swallow a brace.
        causes = strings if source.text[span.start] == "{" else places
        if not any(span.start <= cause <= span.end for cause in causes):
            errors.append(_never_closed(span))
    if errors:
        errors.sort(key=lambda found: found.span.start if found.span else 0)
        raise RmlangError(*errors[: limits.ERRORS_SHOWN])
    return recognizer.taken


def _never_closed(enclosed: Span) -> Diagnostic:
    source, start, end = enclosed.source, enclosed.start, enclosed.end
    opener = source.text[start]
    guess = (Span(source, end, end), f"a `{CLOSERS[opener]}` may be missing here")
    related = (guess,) if "\n" in enclosed.text else ()
    message = f"this `{opener}` is never closed"
    return Diagnostic(message, Span(source, start, start + 1), related=related)


@dataclass
class _Statement:
    """Where the current statement of a block began: the place to go on from after an error."""

    position: Position
    first: int
    taken: int
    brackets: int = 0
    """How many brackets that are not blocks stand open in it."""


class _Recognizer:
    def __init__(self, source: Source, tokens: list[Token], rule: str) -> None:
        self.source = source
        self.tokens = tokens
        self.is_file = rule == "spec"
        self.position = self.top_level = Position.at_start(rule)
        self.statements = [_Statement(self.position, 0, 0)]
        self.line_ends: list[tuple[int, Position, int]] = []
        """Those that the current statement ran over: index, position, and tokens taken before."""
        self.taken: list[Token] = []
        self.errors: list[Diagnostic] = []

    def run(self) -> None:
        index = 0
        while index < len(self.tokens) and len(self.errors) < limits.ERRORS_SHOWN:
            token = self.tokens[index]
            if all(self.take(part, index) for part in self.read(index)):
                index += 1
            elif token.text == "\n":
                self.line_ends.append((index, self.position, len(self.taken)))
                index += 1
            else:
                index = self.recover(index)

    def read(self, index: int) -> list[Token]:
        """What this token stands for here."""
        token, position = self.tokens[index], self.position
        if token.text in ("..", "...") and position.takes("DOT"):
            return [Token("DOT", ".", start, start + 1) for start in range(token.start, token.end)]
        if token.kind in keywords() and self.is_name(index):
            return [token._replace(kind="NAME")]
        if _TEMPORAL.fullmatch(token.text) and position.takes("TEMPORAL"):
            return [token._replace(kind="TEMPORAL")]
        if token.text in ("0", "1") and position.takes("TEMPORAL"):
            return [token._replace(kind="NAME")]
        if token.text in _UNTIL and (position.takes("UNTIL") or position.takes("TEMPORAL")):
            return [token._replace(kind="UNTIL")]
        return [token]

    def is_name(self, index: int) -> bool:
        as_name = self.position.after("NAME")
        as_keyword = self.position.after(self.tokens[index].kind)
        if as_name is None or as_keyword is None:
            return as_name is not None
        following = self.tokens[index + 1].kind
        readings = {following, "NAME"} if following in keywords() else {following}
        return not any(map(as_keyword.takes, readings)) and any(map(as_name.takes, readings))

    def take(self, token: Token, index: int) -> bool:
        position = self.position.after(token.kind)
        if position is None:
            return False
        self.position = position
        self.taken.append(token)
        statement = self.statements[-1]
        if token.kind == "_END":
            self.statements[-1] = self.begin_statement(index + 1)
        elif token.kind == "LBRACE" and position.takes("_END"):
            self.statements.append(self.begin_statement(index + 1))
        elif token.text in CLOSERS:
            statement.brackets += 1
        elif token.text in CLOSERS.values():
            if statement.brackets:
                statement.brackets -= 1
            else:
                self.statements.pop()
                self.line_ends = []
        return True

    def begin_statement(self, first: int) -> _Statement:
        self.line_ends = []
        return _Statement(self.position, first, len(self.taken))

    def recover(self, index: int) -> int:
        """Report the error at a token, and return the index at which to go on."""
        statement = self.statements[-1]
        token, position, taken = self.read(index)[0], self.position, len(self.taken)
        if self.is_file and (line_end := self.unfinished_line(statement)):
            index, position, taken = line_end
            token = self.tokens[index]
        before = self.taken[statement.taken : taken]
        after = self.tokens[index + 1 : index + 8]
        unexpected = UnexpectedToken(self.source, before, token, after, position)
        self.errors.append(explain(unexpected))
        resume = self.end_of_statement(statement.first, index)
        if not self.is_file or self.tokens[resume].kind == END_OF_TEXT or unexpected.opens_map:
            return len(self.tokens)
        self.position = statement.position
        self.statements[-1] = self.begin_statement(resume)
        return resume

    def unfinished_line(self, statement: _Statement) -> tuple[int, Position, int] | None:
        """The line's end at which the statement broke off, if the next line starts another."""
        indent = self.tokens[statement.first].indent or 0
        for line_end in self.line_ends:
            following = self.tokens[line_end[0] + 1]
            if statement.brackets or following.kind in ("LBRACE", "THEN", "ELSE"):
                continue
            if (following.indent or 0) <= indent or line_end[1].takes("LBRACE"):
                return line_end
        return None

    def end_of_statement(self, first: int, at_least: int) -> int:
        depth, at_top = 0, len(self.statements) == 1
        for index in range(first, len(self.tokens) - 1):
            token, following = self.tokens[index : index + 2]
            if index >= at_least and depth <= 0:
                if token.text == "}" and not at_top:
                    return index
                if token.kind == "_END" and at_top and self.top_level.takes(following.kind):
                    return index + 1
                goes_on = self.tokens[index - 1].kind in _CONTINUING or following.text == "{"
                if token.kind == "_END" and not at_top and not goes_on:
                    return index + 1
            depth += (token.text in CLOSERS) - (token.text in CLOSERS.values())
        return len(self.tokens) - 1
