"""The columns of a traces file that say how an episode ended, under their usual names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rmlang.diagnostics import Diagnostic, error, warning
from rmlang.files.spreadsheet import Sheet, truth
from rmlang.model.arrays import Bools


def _headings(stems: str) -> tuple[str, ...]:
    """As `Sheet` folds them: `is_done`, `Is Done?` and `isDone` are all `isdone`."""
    forms = ("{}", "{}s", "is{}", "episode{}", "{}flag")
    return tuple(form.format(stem) for stem in stems.split() for form in forms)


_TERMINAL = _headings("terminated terminal termination terminate")
_DONE = _headings("done")
_TRUNCATED = _headings(
    "truncated truncation truncate trunc timeout timedout timelimittruncated timelimitreached"
)
# These may as well hold a time or a place, so they count only where they mark last rows.
_MAYBE_DONE = _headings("term end ended endofepisode finished final gameover over")
_MAYBE_TRUNCATED = _headings("timelimit cutoff")
END_COLUMNS = (*_TERMINAL, *_DONE, *_TRUNCATED)


class Endings(NamedTuple):
    done: Bools
    truncated: Bools
    tells_time_outs: bool
    """Whether the file has a way to tell a time-out from the task's ending."""
    warnings: tuple[Diagnostic, ...]


def read_endings(sheet: Sheet, last: Bools, known: Sequence[str]) -> Endings:
    """`last` marks each episode's last row. The `known` columns hold something else."""
    terminal, done = _marks(sheet, _TERMINAL), _marks(sheet, _DONE)
    cut = _marks(sheet, _TRUNCATED) or _marks(sheet, _on_last(sheet, _MAYBE_TRUNCATED, last))
    end = terminal or done or _marks(sheet, _on_last(sheet, _MAYBE_DONE, last))
    if not end:  # An end column with a bad value in it must not pass for some other column.
        _refuse_unreadable(sheet, (*_TERMINAL, *_DONE))
    if not cut:
        _refuse_unreadable(sheet, [name for name in _TRUNCATED if "trunc" in name])
    never = np.zeros(len(last), np.bool_)
    truncated = cut.rows if cut else never
    if terminal and done:  # Beside `terminated`, `done` means that it or `truncated` holds.
        _refuse_disagreement(sheet, terminal, done, terminal.rows & ~done.rows)
        truncated = truncated | (done.rows & ~terminal.rows)
    warnings = [] if end else _unread_flags(sheet, last, [*known, *END_COLUMNS, *_MAYBE_TRUNCATED])
    tells = bool(cut or truncated.any())
    return Endings(end.rows if end else never, truncated, tells, tuple(warnings))


class _Marks(NamedTuple):
    column: str
    rows: Bools


def _marks(sheet: Sheet, names: Sequence[str]) -> _Marks | None:
    """The first of these columns that holds truth values. The others must agree with it."""
    found = [_read(sheet, name) for name in names if sheet.holds_truths(name)]
    for other in found[1:]:
        _refuse_disagreement(sheet, found[0], other, found[0].rows != other.rows)
    return found[0] if found else None


def _on_last(sheet: Sheet, names: Sequence[str], last: Bools) -> list[str]:
    """Those of these columns that hold truth values, and mark no other rows."""
    flags = filter(sheet.holds_truths, names)
    return [name for name in flags if not np.array(sheet.read(name, truth))[~last].any()]


def _read(sheet: Sheet, column: str) -> _Marks:
    rows, texts = np.array(sheet.read(column, truth)), sheet.columns[column]
    # A spreadsheet leaves out only empty cells, so not where false is mostly written out.
    blanks = texts.count("")
    if np.count_nonzero(~rows) - blanks >= blanks:
        sheet.refuse_rows_without(column)
    return _Marks(column, rows)


def _refuse_unreadable(sheet: Sheet, names: Sequence[str]) -> None:
    for name in names:
        if name in sheet.columns:
            sheet.read(name, truth)


def _refuse_disagreement(sheet: Sheet, one: _Marks, other: _Marks, where: Bools) -> None:
    if where.any():
        raise error(
            f"the columns `{sheet.headings[one.column]}` and `{sheet.headings[other.column]}`"
            " disagree on this row",
            sheet.row_span(int(where.argmax())),
            "if one of them means something else, rename it",
        )


def _unread_flags(sheet: Sheet, last: Bools, known: Sequence[str]) -> list[Diagnostic]:
    """An end column of any other name gives itself away: it changes only on last rows."""
    flags = {
        name: np.array(sheet.read(name, truth))
        for name in sheet.columns
        if name not in known and sheet.holds_truths(name)
    }
    return [
        warning(
            f"the column `{sheet.headings[name]}` is not read, but seems to mark endings",
            sheet.header_span,
            "if the task ends them there, give the file a column `done` with 1 on those rows",
        )
        for name, rows in flags.items()
        if len(np.unique(rows[~last])) == 1 and len(np.unique(rows)) == 2
    ]
