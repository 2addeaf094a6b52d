"""What all pictures share. They carry no ids and no style sheet, so a page can hold several."""

import re
from collections.abc import Iterable, Sequence
from html import escape

FONT = "Helvetica,Arial,sans-serif"
INK, MUTED, PAPER = "#1f2937", "#6b7280", "#ffffff"
GOOD, BAD = "#15803d", "#b91c1c"
LINE_HEIGHT = 19
_CHARACTER_WIDTH = 7.4


def picture(width: float, height: float, body: Iterable[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="{FONT}">'
        f'<rect width="{width:.0f}" height="{height:.0f}" fill="{PAPER}"/>{"".join(body)}</svg>'
    )


def text(x: float, y: float, words: str, attributes: str = "", size: float = 13) -> str:
    content = escape(printable(words))
    return f'<text x="{x:g}" y="{y:g}" font-size="{size:g}" {attributes}>{content}</text>'


def text_width(words: str) -> float:
    return len(words) * _CHARACTER_WIDTH


def printable(words: str) -> str:
    return "".join(char if char.isprintable() else "\ufffd" for char in words)


def paragraph(lines: Sequence[str]) -> str:
    body = (
        text(8, (row + 1) * LINE_HEIGHT, line, f'fill="{INK}"') for row, line in enumerate(lines)
    )
    return picture(max(map(text_width, lines)) + 16, (len(lines) + 0.5) * LINE_HEIGHT, body)


def stacked(sections: Iterable[tuple[str, str]]) -> str:
    """One picture of several, each under its heading."""
    margin, width, top, body = 16, 0.0, 0.0, []
    for heading, svg in sections:
        own_width, own_height = map(float, re.findall(r'(?:width|height)="(\d+)"', svg)[:2])
        body.append(text(margin, top + 28, heading, f'fill="{INK}" font-weight="bold"', size=15))
        body.append(f'<g transform="translate({margin} {top + 40:g})">{svg}</g>')
        width, top = max(width, own_width, 1.3 * text_width(heading)), top + 48 + own_height
    return picture(width + 2 * margin, top + margin, body)
