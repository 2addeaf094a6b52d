"""Task files of other code bases, as `machine` blocks."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rmlang.diagnostics import Diagnostic, RmlangError, Source, error
from rmlang.files.dialects import DIALECTS, NO_STATE, Outcome, Reading, Row, dialect_named
from rmlang.files.task_syntax import TaskFile, parse_task
from rmlang.model.alphabet import Alphabet, format_letter
from rmlang.model.reward import ZERO
from rmlang.syntax.lexer import tokenize
from rmlang.views.automata.edges import edges
from rmlang.views.automata.source import guard_source, reward_source

_FAILED = "failed"
"""The final state for a step that matches no guard."""


class Converted(NamedTuple):
    source: str
    warnings: tuple[Diagnostic, ...]
    """They stand in `source` too, as comments."""


def converted(source: Source, dialect: str | None = None) -> Converted:
    """The task in a file as a `machine` block with disjoint guards, named after the file."""
    named = None if dialect is None else dialect_named(dialect)
    task = parse_task(source)
    reading, *others = [Reading(task, named)] if named else _plausible_readings(task)
    for other in others:
        _refuse_difference(source, reading, other)
    warnings = tuple(reading.warnings())
    comments = [f"Line {one.span.line}: {one.message}." for one in warnings if one.span]
    if not reading.dialect.lists_finals:
        comments.insert(0, f"Read as {reading.dialect.name}: a step that matches no guard stays.")
    if labels := sorted({*one.labels for one in task.transitions}):
        comments.append(f"Needs the labels {', '.join(map(_label_source, labels))}.")
    lines = [*(f"# {one}" for one in comments), *_block(reading, _machine_name(Path(source.name)))]
    return Converted("\n".join(lines), warnings)


def _plausible_readings(task: TaskFile) -> list[Reading]:
    functions = {one.function for one in task.transitions}
    dialects = [one for one in DIALECTS if functions <= set(one.functions)]
    if not dialects:  # The first that knows the first reward will say where the file departs.
        dialects = [one for one in DIALECTS[::-1] if task.transitions[0].function in one.functions]
    if not task.listing or task.listed == {NO_STATE}:
        dialects = [one for one in dialects if one.lists_finals == bool(task.listing)] or dialects
    readings, failures = [], []
    for dialect in dialects:
        try:
            readings.append(Reading(task, dialect))
        except RmlangError as failure:
            failures.append(failure)
    # Where the list of final states holds the start, the list is wrong whatever the dialect.
    if failures and (not readings or task.start in task.listed):
        raise failures[0]
    # A list is not meant as final states if the file goes on from them to all of its rewards.
    if any(one.source in task.listed and one.target != one.source for one in task.transitions):
        paying = [one for one in readings if one.ever_pays]
        if paying and not any(one.dialect.lists_finals for one in paying):
            return paying
    return readings


def _refuse_difference(source: Source, one: Reading, other: Reading) -> None:
    # Until they differ, both reach the same states.
    for state, row in one.rows.items():
        rival = other.rows[state]
        pairs = row.chosen * len(rival.outcomes) + rival.chosen
        for letter in sorted(np.unique(pairs, return_index=True)[1].tolist()):
            outcomes = row.outcomes[row.chosen[letter]], rival.outcomes[rival.chosen[letter]]
            effects = _effect(one, state, outcomes[0]), _effect(other, state, outcomes[1])
            if effects[0] == effects[1]:
                continue
            labels = frozenset(name for bit, name in enumerate(row.labels) if letter >> bit & 1)
            names = one.dialect.name, other.dialect.name
            raise error(
                f"{source.name} does not tell its dialect, and the dialects differ on it",
                next((edge.line for edge in one.task.transitions if edge.source == state), None),
                f"name the code base that it was written for: `--dialect {names[0]}` or"
                f" `--dialect {names[1]}` (in Python, `dialect=`)",
                [
                    f"in {name}, the step {format_letter(labels)} in state {state} {effect}"
                    for name, effect in zip(names, effects, strict=True)
                ],
            )


def _effect(reading: Reading, state: int, outcome: Outcome) -> str:
    move = "stays" if outcome.target == state else f"leads to state {outcome.target}"
    if outcome.target is None or outcome.target in reading.finals:
        move = "ends the episode"
    return f"{move}, and pays {reward_source(outcome.reward)}"


def _block(reading: Reading, name: str) -> list[str]:
    lines = [*_edge_lines(state, reading.rows[state]) for state in sorted(reading.rows)]
    targets = {one.target for row in reading.rows.values() for one in row.taken()}
    finals = [*map(_state_name, sorted(reading.finals & targets)), *[_FAILED] * (None in targets)]
    left, right = (max((len(line[side]) for line in lines), default=0) for side in (0, 1))
    return [
        f"machine {name} {{",
        f"  start {_state_name(reading.task.start)}",
        *([f"  final {', '.join(finals)}"] if finals else []),
        *([""] if lines else []),
        *(f"  {state:<{left}} -> {target:<{right}} {rest}" for state, target, rest in lines),
        "}",
    ]


def _edge_lines(state: int, row: Row) -> Iterator[tuple[str, str, str]]:
    """The source, the target and the condition of each edge, but for staying put for nothing."""
    alphabet = Alphabet.of_all_subsets(row.labels)
    # A table in which this state is number 0, and only its own row matters.
    unmatched, *matched = targets = [_state_name(one.target) for one in row.outcomes]
    names = list(dict.fromkeys([_state_name(state), *matched, unmatched]))
    table = np.zeros((len(names), len(alphabet)), np.int32)
    table[0] = np.array([names.index(target) for target in targets])[row.chosen]
    rewards = [row.outcomes[place].reward for place in row.chosen]
    (own,) = edges(alphabet, table, [0], [rewards])
    for edge in sorted(own, key=lambda edge: edge.target):
        if not edge.idle:
            condition = f"on {guard_source(edge.guard, row.labels)}" if own[1:] else "otherwise"
            paid = "" if edge.reward == ZERO else f" reward {reward_source(edge.reward)}"
            yield names[0], names[edge.target], condition + paid


def _state_name(number: int | None) -> str:
    return _FAILED if number is None else f"u{number}".replace("-", "_")


def _label_source(name: str) -> str:
    return name if _is_name(name) else f'"{name}"'


def _machine_name(path: Path) -> str:
    name = "_".join(re.findall(r"\w+", path.stem))
    return name if _is_name(name) else f"task_{name}".removesuffix("_")


def _is_name(text: str) -> bool:
    return text.isidentifier() and tokenize(Source(text, text))[0].kind == "NAME"
