"""The one record for errors and warnings, and the one exception that carries them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal
lazy import difflib
lazy import unicodedata

_EXCERPT_WIDTH = 120


@dataclass(frozen=True)
class Source:
    """A file's text, under the name that messages give it."""

    name: str
    text: str = field(repr=False)


@dataclass(frozen=True)
class Span:
    """The characters `start:end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]


@dataclass(frozen=True)
class Diagnostic:
    """What is wrong, where, and what to do about it."""

    message: str
    span: Span | None = None
    help: str | None = None
    notes: tuple[str, ...] = ()
    related: tuple[tuple[Span, str], ...] = ()
    """Other places that take part, each with a caption."""
    severity: Literal["error", "warning"] = "error"

    def render(self, colour: bool = False) -> str:
        def paint(text: str) -> str:
            hue = 31 if self.severity == "error" else 33
            return f"\x1b[1;{hue}m{text}\x1b[0m" if colour else text

        places = [(self.span, "")] if self.span else []
        places += self.related
        margin = " " * (max((len(str(span.line)) for span, _ in places), default=1) + 1)
        lines = [f"{paint(self.severity)}: {self.message}"]
        for span, caption in places:
            excerpt, indent, width = _excerpt(span)
            marks = paint(("-" if caption else "^") * width)
            lines += [
                f"{margin}--> {span.source.name}:{span.line}:{span.column}",
                f"{margin} |",
                f"{span.line:>{len(margin)}} | {excerpt}".rstrip(),
                f"{margin} | {' ' * indent}{marks} {caption}".rstrip(),
            ]
        lines += [f"{margin} = note: {note}" for note in self.notes]
        if self.help:
            lines.append(f"{margin} = help: {self.help}")
        return "\n".join(lines)

    def to_json(self) -> dict[str, object]:
        span = self.span
        return {
            "severity": self.severity,
            "message": self.message,
            "file": span.source.name if span else None,
            "line": span.line if span else None,
            "column": span.column if span else None,
            "help": self.help,
            "notes": list(self.notes),
        }


class RmlangError(Exception):
    """Bad input. Everything that rmlang raises on purpose is one of these."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(diagnostic.render() for diagnostic in self.diagnostics)


def error(
    message: str, span: Span | None = None, help: str | None = None, notes: Iterable[str] = ()
) -> RmlangError:
    return RmlangError(Diagnostic(message, span, help, tuple(notes)))


def warning(
    message: str, span: Span | None = None, help: str | None = None, notes: Iterable[str] = ()
) -> Diagnostic:
    return Diagnostic(message, span, help, tuple(notes), severity="warning")


def did_you_mean(name: str, candidates: Iterable[str]) -> str | None:
    folded = {candidate.casefold(): candidate for candidate in candidates if candidate != name}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    return f"did you mean `{folded[close[0]]}`?" if close else None


def _excerpt(span: Span) -> tuple[str, int, int]:
    """The span's first line as it is shown, and the indent and width of the marks under it."""
    text, offset = span.source.text, span.column - 1
    line = text[span.start - offset :].partition("\n")[0]
    if offset > _EXCERPT_WIDTH:
        line, offset = "…" + line[offset - 40 :], 41
    if len(line) > offset + _EXCERPT_WIDTH:
        line = line[: offset + _EXCERPT_WIDTH] + "…"
    # Control characters in a user's file must not drive the terminal.
    line = "".join(char if char.isprintable() else " " for char in line)
    marked = line[offset : offset + span.end - span.start]
    return line, display_width(line[:offset]), max(display_width(marked), 1)


def display_width(text: str) -> int:
    """How many columns of a terminal the text takes."""
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
        if not unicodedata.combining(char)
    )
