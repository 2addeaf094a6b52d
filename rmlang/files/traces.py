"""Recorded episodes: read from a CSV file or from Python lists, and written back."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Set
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Diagnostic, RmlangError, error
from rmlang.files.endings import END_COLUMNS, read_endings
from rmlang.files.label_cells import cell_of, checked_letter, letter_in
from rmlang.files.spreadsheet import Sheet, Unreadable, number_reader, truth
from rmlang.model.alphabet import Alphabet, Letter, letter_of
from rmlang.model.arrays import Bools, Floats, Offsets
from rmlang.model.sample import ENDINGS, End, Sample

_REQUIRED = ("episode", "labels", "reward")
_OPTIONAL = (*END_COLUMNS, "step")
_SYNONYMS = frozendict({"label": "labels", "rewards": "reward"})
_NO_VALUE = re.compile(r"nan|<na>|#?n/a|null|-?inf(inity)?|#[a-z/0]+[!?]", re.IGNORECASE)
"""What programs and spreadsheets write where a value is missing."""
_STEP = "a step is (labels, reward), (labels, reward, done) or (labels, reward, done, truncated)"


class Traces(NamedTuple):
    sample: Sample
    names: tuple[str, ...]
    """What each episode is called."""
    tells_time_outs: bool
    """Whether the source has a way to tell a time-out from the task's ending."""
    warnings: tuple[Diagnostic, ...] = ()


def read_traces(path: str | PathLike[str]) -> Traces:
    sheet = Sheet(Path(path), _REQUIRED, _OPTIONAL, _SYNONYMS)
    numbers: dict[str, int] = {}

    def episode(name: str) -> int:
        if not name:
            raise Unreadable("this row names no episode", "give every row its episode")
        if _NO_VALUE.fullmatch(name):
            raise Unreadable(f"`{name}` names no episode", "give every row its episode")
        return numbers.setdefault(unicodedata.normalize("NFKC", name), len(numbers))

    for name in ("episode", "reward", "step"):
        if name in sheet.columns:
            sheet.refuse_rows_without(name)
    episodes = np.array(sheet.read("episode", episode))
    letters = sheet.read("labels", letter_in)
    rewards = np.array(sheet.read("reward", number_reader(sheet, "reward")))
    names = tuple(numbers)
    rows = _in_order(sheet, episodes, names)
    last = np.append(np.diff(episodes[rows]) > 0, True)
    done, truncated, tells_time_outs, warnings = read_endings(
        sheet, last[np.argsort(rows)], (*_REQUIRED, "step")
    )
    if len(early := np.flatnonzero((done | truncated)[rows] & ~last)):
        row = rows[early[0] + 1]
        raise error(
            f"episode {names[episodes[row]]} goes on after its end",
            sheet.span(row, "episode"),
            "only an episode's last row can be `done` or `truncated`",
        )
    ordered = [letters[row] for row in rows.tolist()]
    sample = _sample(ordered, rewards[rows], last, done[rows], truncated[rows])
    return Traces(sample, names, tells_time_outs, warnings)


def traces_of(episodes: Iterable[Iterable[Sequence[Any]]]) -> Traces:
    """From lists of steps. Labels are a collection of names, or one string with spaces between."""
    if not isinstance(episodes, Iterable):
        raise error(f"expected a path or a list of episodes, not {type(episodes).__name__}")
    steps: list[tuple[Letter, float, bool, bool]] = []
    last: list[bool] = []
    names, tells_time_outs = [], False
    for number, episode in enumerate(episodes, 1):
        start = len(steps)
        try:
            for step in episode:
                if len(steps) > start and (steps[-1][2] or steps[-1][3]):
                    raise Unreadable("the episode goes on after its end")
                steps.append(_step(step))
                tells_time_outs |= len(step) == 4
        except (Unreadable, TypeError) as failure:
            message, hint = failure.args if isinstance(failure, Unreadable) else (_STEP, None)
            place = f"episode {number}, step {len(steps) - start + 1}"
            raise error(f"{place}: {message}", help=hint) from None
        if len(steps) > start:
            names.append(str(number))
            last += [False] * (len(steps) - start - 1) + [True]
    if not steps:
        raise error("there are no steps to learn from")
    letters, rewards, done, truncated = zip(*steps, strict=True)
    sample = _sample(letters, *map(np.array, (rewards, last, done, truncated)))
    return Traces(sample, tuple(names), tells_time_outs)


def traces_csv(sample: Sample) -> str:
    """A traces file that reads back as the same episodes."""
    cells = list(map(cell_of, sample.alphabet.letters))
    endings = {end: tuple(map(int, flags)) for end, flags in ENDINGS.items()}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*_REQUIRED, "done", "truncated"])
    for episode in range(len(sample)):
        steps = sample.steps(episode)
        *rows, last = (
            (episode + 1, cells[letter], repr(reward).removesuffix(".0"), *endings[End.NONE])
            for letter, reward in zip(
                sample.letters[steps].tolist(), sample.rewards[steps].tolist(), strict=True
            )
        )
        writer.writerows([*rows, (*last[:3], *endings[End(sample.ends[episode])])])
    return text.getvalue()


def _in_order(sheet: Sheet, episodes: Offsets, names: Sequence[str]) -> Offsets:
    """The rows, episode by episode. Only a `step` column can vouch for rows that stand apart."""
    if "step" not in sheet.columns:
        if len(returns := np.flatnonzero(np.diff(episodes) < 0) + 1):
            raise error(
                f"episode {names[episodes[returns[0]]]} comes back after another one",
                sheet.span(returns[0], "episode"),
                "keep an episode's rows together, or add a `step` column that orders them",
            )
        # Files of one episode each, joined end to end, look like one episode on several pages.
        again = [row for row in sheet.repeats if 0 < row < len(episodes)]
        if again and episodes[again[0]] == 0:
            raise error(
                f"episode {names[0]} goes on below a second header, so it may be two episodes",
                sheet.span(again[0], "episode"),
                "if it is one, remove that header; if not, name them apart",
            )
        return np.arange(len(episodes))
    steps = np.array(sheet.read("step", number_reader(sheet, "step")))
    rows = np.lexsort((steps, episodes))
    if len(twice := rows[1:][(np.diff(episodes[rows]) == 0) & (np.diff(steps[rows]) == 0)]):
        raise error(
            f"episode {names[episodes[twice[0]]]} has this step twice", sheet.span(twice[0], "step")
        )
    return rows


def _step(step: Sequence[Any]) -> tuple[Letter, float, bool, bool]:
    ordered = isinstance(step, tuple) or not isinstance(step, str | Mapping | Set)
    if not (ordered and 2 <= len(step) <= 4):
        raise Unreadable(_STEP)
    labels, reward = step[0], step[1]
    done, truncated, *_ = (*step[2:], False, False)
    if not math.isfinite(reward):
        raise Unreadable(f"the reward is {reward}")
    try:
        letter = letter_in(labels) if isinstance(labels, str) else checked_letter(letter_of(labels))
    except RmlangError:
        raise Unreadable(_STEP) from None
    return letter, float(reward), _truth(done), _truth(truncated)


def _truth(value: object) -> bool:
    return value if isinstance(value, bool) else truth(str(value))


def _sample(
    letters: Sequence[Letter], rewards: Floats, last: Bools, done: Bools, truncated: Bools
) -> Sample:
    distinct = sorted(set(letters), key=lambda letter: (len(letter), sorted(letter)))
    if len(distinct) > limits.ALPHABET_LETTERS:
        raise error(
            f"these episodes have {len(distinct):,} different sets of labels,"
            f" and the limit is {limits.ALPHABET_LETTERS:,}"
        )
    alphabet = Alphabet((), ()).extended(distinct)
    # A time-out may hide an ending at the same step, so there the ending counts as unobserved.
    ends = np.where(done, np.where(truncated, End.WORLD, End.MACHINE), End.NONE)
    return Sample(
        alphabet,
        np.array([alphabet.number[letter] for letter in letters], np.int32),
        rewards.astype(np.float64),
        np.append(0, np.flatnonzero(last) + 1),
        ends[last].astype(np.int32),
    )
