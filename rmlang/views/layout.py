"""Lists and tables for the terminal."""

import itertools
from collections.abc import Iterable, Sequence

from rmlang.diagnostics import display_width

_MOST_RUNS = 40


def runs_of(words: Iterable[str]) -> str:
    """`up ×3; left`, with the middle of a long list left out."""
    runs = [(word, len(list(same))) for word, same in itertools.groupby(words)]
    parts = [f"{word} ×{times:,}" if times > 1 else word for word, times in runs]
    if len(parts) > _MOST_RUNS:
        parts[_MOST_RUNS // 2 : -_MOST_RUNS // 2] = ["…"]
    return "; ".join(parts)


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int) -> str:
        return cell + " " * (width - display_width(cell))

    return "\n".join("  ".join(map(padded, row, widths, strict=False)).rstrip() for row in rows)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
