"""CSV files as spreadsheets save them: any separator, titles, empty rows and decimal commas."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from rmlang import limits
from rmlang.diagnostics import RmlangError, Source, Span, did_you_mean, error

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_TRUTHS = frozendict(
    {
        **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y"), True),
        **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n", ""), False),
    }
)
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}'’\s]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
"""By decimal mark. The other mark may group thousands."""


class Unreadable(Exception):
    """A value that makes no sense, raised where its place is not known."""

    def __init__(self, message: str, help: str | None = None) -> None:
        super().__init__(message, help)


class Sheet:
    """The named columns of a file. Rows are numbered from the first below the header.

    Names are in lower case, with only letters and digits. Besides the columns that are asked for,
    it keeps those that may hold truth values.
    """

    def __init__(
        self,
        path: Path,
        required: Sequence[str],
        optional: Sequence[str],
        synonyms: Mapping[str, str],
    ) -> None:
        self.source = _read(path)
        self.separator, header_line, header = self._header(required, synonyms)
        folded = [_heading(cell) for cell in header]
        names = [
            name if synonyms.get(name) in folded else synonyms.get(name, name) for name in folded
        ]
        if missing := [name for name in required if name not in names]:
            others = [name for name in names if name not in (*required, *optional)]
            raise error(
                f"the header has no column `{missing[0]}`",
                self._line(header_line),
                f"the first row names the columns, such as `{','.join(required)}`",
                [f"`{one}` may be meant" for one in others if did_you_mean(one, missing[:1])],
            )
        places = {name: names.index(name) for name in (*required, *optional) if name in names}
        if twice := [name for name in places if names.count(name) > 1]:
            raise error(f"the header has two columns `{twice[0]}`", self._line(header_line))
        self.header_span = self._line(header_line)
        self.columns: dict[str, list[str]] = {}
        self.repeats: list[int] = []
        """The rows above which the header stands again."""
        self._places, self._optional = places, optional
        self._lines: list[int] = []
        self._widths: list[int] = []
        self._read_rows(header_line, header, names)
        if not self._lines:
            raise error(f"{path} has no rows below its header")
        self.headings = {name: header[place].strip() for name, place in places.items()}
        """Each column's name as the file writes it."""
        self._check_last_row(header)

    def _read_rows(self, header_line: int, header: list[str], names: list[str]) -> None:
        for line, row in self._rows(self.separator):
            text = "".join(row)
            if "\n" in text:
                self._check_quotes(line, line + text.count("\n"))
            if line > header_line and row == header:
                self.repeats.append(len(self._lines))
            if line <= header_line or row == header or not text.strip():
                continue
            if "".join(row[len(header) :]).strip():
                raise error(
                    f"this row has {len(row)} values, and the header has {len(header)}",
                    self._line(line),
                    f"put quotes around a value that holds `{self.separator}`",
                )
            self._widths.append(len(row))
            row += [""] * (len(header) - len(row))
            if not self._lines:
                for place, name in enumerate(names):
                    if name and row[place].strip().casefold() in _TRUTHS:
                        self._places.setdefault(name, place)
                self.columns = {name: [] for name in self._places}
            self._lines.append(line)
            for name, place in self._places.items():
                self.columns[name].append(row[place].strip())

    def holds_truths(self, column: str) -> bool:
        texts = self.columns.get(column)
        return texts is not None and all(text.casefold() in _TRUTHS for text in set(texts))

    def refuse_rows_without(self, column: str) -> None:
        """For a column whose cells are never empty, so that no spreadsheet leaves them out."""
        place = self._places[column]
        if min(self._widths) <= place:
            row = next(row for row, width in enumerate(self._widths) if width <= place)
            raise self._cut_short(row, self.headings[column])

    def read[Value](self, column: str, meaning: Callable[[str], Value]) -> list[Value]:
        """A column's values. `meaning` is asked once for each distinct text, in order."""
        texts, values = self.columns[column], {}
        for text in dict.fromkeys(texts):
            try:
                values[text] = meaning(text)
            except Unreadable as failure:
                message, hint = failure.args
                span = self.span(texts.index(text), column)
                raise error(f"{message} (column `{self.headings[column]}`)", span, hint) from None
        return [values[text] for text in texts]

    def span(self, row: int, column: str) -> Span:
        """The value, if the line has it just once; otherwise the line."""
        line, text = self.row_span(row), self.columns[column][row]
        if not text or line.text.count(text) != 1:
            return line
        start = line.start + line.text.index(text)
        return Span(self.source, start, start + len(text))

    def row_span(self, row: int) -> Span:
        return self._line(self._lines[row])

    def _check_last_row(self, header: list[str]) -> None:
        """A file that was being written stops without a line break, anywhere in a row."""
        if self._lines[-1] != len(self._text_lines):
            return
        if self._text_lines[-1].count('"') % 2:
            self._check_quotes(self._lines[-1], self._lines[-1])
        *above, width = self._widths
        if above and width < min(*above, len(header)):
            raise self._cut_short(-1, header[width].strip())
        for name, (*others, text) in self.columns.items():
            is_flag = name in self._optional and self._places[name] == width - 1
            if is_flag and not text and len(others) > 1 and all(others):
                raise self._cut_short(-1, self.headings[name])

    def _cut_short(self, row: int, heading: str) -> RmlangError:
        return error(
            f"this row is cut short: it has no value for `{heading}`",
            self.row_span(row),
            "complete the row, or remove it",
        )

    @cached_property
    def _text_lines(self) -> list[str]:
        return self.source.text.split("\n")

    def _check_quotes(self, first: int, last: int) -> None:
        """A value may span lines. But a quote that is left open would swallow the rows below it."""
        lines = self._text_lines[first - 1 : last]
        try:
            next(csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True))
        except csv.Error:
            hint = "close it, or remove it"
            raise error("a quote on this line is left open", self._line(first), hint) from None

    def _line(self, number: int) -> Span:
        lines = self._text_lines
        start = sum(map(len, lines[: number - 1])) + number - 1
        return Span(self.source, start, start + len(lines[number - 1]))

    def _rows(self, separator: str) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the line on which it starts."""
        reader = csv.reader(
            io.StringIO(self.source.text), delimiter=separator, skipinitialspace=True
        )
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as failure:
            hint = "is a quote left open?"
            raise error(f"this row is not CSV: {failure}", self._line(line), hint) from None

    def _header(
        self, required: Sequence[str], synonyms: Mapping[str, str]
    ) -> tuple[str, int, list[str]]:
        """The separator and the first row that give the most of the required columns."""

        def score(candidate: tuple[str, int, list[str]]) -> int:
            names = map(_heading, candidate[2])
            return len({synonyms.get(name, name) for name in names}.intersection(required))

        candidates = (
            (separator, *row)
            for separator in _SEPARATORS
            for row in islice(self._rows(separator), _ROWS_ABOVE_HEADER)
        )
        return max(candidates, key=score)


def truth(text: str) -> bool:
    if text.casefold() not in _TRUTHS:
        raise Unreadable(f"`{text}` is neither true nor false", "write 1 or 0")
    return _TRUTHS[text.casefold()]


def number_reader(sheet: Sheet, column: str) -> Callable[[str], float]:
    """Reads numbers with the decimal mark that the column's unambiguous values use."""
    readings = {text: _readings(text) for text in dict.fromkeys(sheet.columns[column])}
    marks = [mark for found in readings.values() if len(found) == 1 for mark in found]
    usual = "," if sheet.separator == ";" else "."

    def number(text: str) -> float:
        found = readings[text]
        if not found:
            raise Unreadable(f"`{text}` is not a number" if text else "a number is missing")
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if len(set(marks)) == 1:
            return found[marks[0]]
        if usual in text:
            return found[usual]
        low, high = sorted(found.values())
        raise Unreadable(
            f"`{text}` could mean {low:g} or {high:g}",
            "write it without a thousands separator, or with a fourth decimal",
        )

    return number


def _readings(text: str) -> dict[str, float]:
    """What a text means under each decimal mark that it can be read with."""
    text = text.replace("−", "-")
    found = {
        mark: float(re.sub(rf"[^\deE+{mark}-]", "", text).replace(mark, "."))
        for mark, pattern in _NUMBERS.items()
        if pattern.fullmatch(text)
    }
    return {mark: value for mark, value in found.items() if math.isfinite(value)}


def _heading(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.casefold()))


def _read(path: Path) -> Source:
    try:
        if path.stat().st_size > limits.TRACES_BYTES:
            raise error(f"{path} is larger than the limit of {limits.TRACES_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as failure:
        raise error(f"cannot read {path}: {failure.strerror}") from None
    except UnicodeDecodeError:
        raise error(f"{path} is not UTF-8 text", help="save it as CSV, in UTF-8") from None
    if not text.strip():
        raise error(f"{path} is empty")
    return Source(str(path), text)
