"""Task files of the `reward_machines` code base. They look like Python, but are only parsed."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Diagnostic, RmlangError, Source, Span, error
from rmlang.model.alphabet import Alphabet
from rmlang.model.reward import ZERO, Reward
from rmlang.syntax.tokens import tokenize
from rmlang.views.edges import edges
from rmlang.views.source import guard_source, reward_source

_STATE = r"-?[0-9]{1,9}"
_START = re.compile(_STATE)
_FINALS = re.compile(rf"[\[({{]\s*(?:{_STATE}\s*(?:,\s*{_STATE}\s*)*(?:,\s*)?)?[\])}}]")
_TRANSITION = re.compile(
    rf"""\(\s*(?P<source>{_STATE})\s*,\s*(?P<target>{_STATE})\s*,
    \s*(?P<quote>['"])(?P<guard>[^'"]*)(?P=quote)\s*,(?P<reward>.*)\),?""",
    re.VERBOSE,
)
_CALL = re.compile(r"(?P<function>\w+)\s*\((?P<argument>.*)\)")
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_LITERAL = re.compile(r"(?P<nots>[!\s]*)(?P<name>[^\W\d]\w*)\s*")
_SHAPE = "a transition looks like (0,1,'a&!b',ConstantRewardFunction(1))"
_FAILED = "failed"
"""The final state for a step that matches no guard."""

type _Term = list[tuple[str, bool]]
"""Labels, each with whether it must be present."""


class _Transition(NamedTuple):
    source: str
    target: str
    guard: list[_Term]
    reward: Reward


def task_source(source: Source) -> str:
    """The task in a file as a `machine` block, named after the file.

    There the first guard that matches wins, and a step that matches none ends the episode with 0.
    Here the guards are disjoint, and such a step leads to the final state `failed`.
    """
    start, finals, transitions = _parse(source)
    leaving = defaultdict(list)
    for transition in transitions:
        leaving[transition.source].append(transition)
    finals.add(_FAILED)
    states, met, lines = [start], {start}, []
    for state in states:
        for target, condition in [] if state in finals else _disjoint(state, leaving[state]):
            lines.append((state, target, condition))
            states += [] if target in met else [target]
            met.add(target)
    labels = ", ".join(_labels(transitions))
    ends = ", ".join(sorted(met & finals, key=lambda name: (len(name), name)))
    left, right = (max((len(line[side]) for line in lines), default=0) for side in (0, 1))
    lines.sort(key=lambda line: (len(line[0]), line[0]))
    return "\n".join(
        [
            *([f"# Needs the labels {labels}."] if labels else []),
            f"machine {_machine_name(Path(source.name))} {{",
            f"  start {start}",
            *([f"  final {ends}"] if ends else []),
            *([""] if lines else []),
            *(f"  {state:<{left}} -> {target:<{right}} {rest}" for state, target, rest in lines),
            "}",
        ]
    )


def _parse(source: Source) -> tuple[str, set[str], list[_Transition]]:
    lines = [
        _trimmed(Span(source, *found.span()))
        for found in re.finditer(r"^[^#\n]+", source.text, re.MULTILINE)
        if found[0].strip()
    ]
    if not lines:
        raise error(f"{source.name} holds no task")
    if not _START.fullmatch(lines[0].text):
        raise error("a task file begins with the number of its initial state", lines[0])
    if len(lines) == 1 or not _FINALS.fullmatch(lines[1].text):
        raise _no_finals(lines[:2][-1])
    start = _state(lines[0].text)
    finals = set(map(_state, re.findall(_STATE, lines[1].text)))
    if start in finals:
        raise error("the initial state is final, so no episode could take a step", lines[1])
    if len(lines) == 2:
        raise error(f"{source.name} has no transitions", help=_SHAPE)
    transitions: list[_Transition] = []
    problems: list[Diagnostic] = []
    for line in lines[2:]:
        try:
            transitions.append(_transition(line))
        except RmlangError as failure:
            problems += failure.diagnostics
    if problems:
        raise RmlangError(*problems[: limits.ERRORS_SHOWN])
    return start, finals, transitions


def _no_finals(line: Span) -> RmlangError:
    if not _TRANSITION.fullmatch(line.text):
        return error("expected the list of final states, such as [2], on the second line", line)
    return error(
        "this is the older QRM dialect of the format, which has no line of final states",
        line,
        notes=["there, the final states are worked out from the transitions"],
        help="to read it as a reward_machines file, list its final states on the second line: [2]",
    )


def _transition(line: Span) -> _Transition:
    if not (found := _TRANSITION.fullmatch(line.text)):
        raise error("cannot read this transition", line, _SHAPE)
    guard, reward = (
        _trimmed(Span(line.source, line.start + found.start(part), line.start + found.end(part)))
        for part in ("guard", "reward")
    )
    return _Transition(
        _state(found["source"]), _state(found["target"]), _guard(guard), _reward(reward)
    )


def _guard(span: Span) -> list[_Term]:
    terms = []
    for alternative in span.text.split("|"):
        term, possible = [], True
        for literal in alternative.split("&"):
            if not (found := _LITERAL.fullmatch(literal)):
                hint = "a guard is labels, `True` and `False` with `!`, `&` and `|`, unbracketed"
                raise error("cannot read this guard", span, hint)
            present = found["nots"].count("!") % 2 == 0
            if found["name"] in ("True", "False"):
                possible &= present == (found["name"] == "True")
            else:
                term.append((found["name"], present))
        terms += [term] if possible else []
    return terms


def _reward(span: Span) -> Reward:
    if not (call := _CALL.fullmatch(span.text)):
        raise error("expected ConstantRewardFunction(NUMBER)", span, _SHAPE)
    if call["function"] != "ConstantRewardFunction":
        raise error(
            f"this is a dialect with other reward functions: `{call['function']}` is Python code",
            span,
            help="only ConstantRewardFunction converts; write this machine as a block by hand",
        )
    amount = call["argument"].strip()
    if not (_NUMBER.fullmatch(amount) and math.isfinite(float(amount))):
        raise error("this reward is not a plain number", span)
    return Reward.constant(float(amount))


def _disjoint(state: str, transitions: Sequence[_Transition]) -> Iterator[tuple[str, str]]:
    """The target and the condition of each edge, but for staying put for nothing."""
    labels = _labels(transitions)
    if 2 ** len(labels) > limits.ALPHABET_LETTERS:
        most = limits.ALPHABET_LETTERS.bit_length() - 1
        raise error(f"the guards of state {state} use more labels than the limit of {most}")
    alphabet = Alphabet.of_all_subsets(labels)
    letters = np.arange(len(alphabet))
    winner = np.full(len(alphabet), len(transitions))
    for index, transition in reversed(list(enumerate(transitions))):
        for term in transition.guard:
            tests = [(letters >> labels.index(name) & 1) == present for name, present in term]
            winner[np.all(tests, axis=0)] = index
    targets = [*(one.target for one in transitions), _FAILED]
    rewards = [*(one.reward for one in transitions), ZERO]
    # A table in which this state is number 0, and only its own row matters.
    names = list(dict.fromkeys([state, *targets]))
    table = np.zeros((len(names), len(alphabet)), np.int32)
    table[0] = np.array([names.index(target) for target in targets])[winner]
    (row,) = edges(alphabet, table, [0], [[rewards[index] for index in winner]])
    for edge in sorted(row, key=lambda edge: edge.target):
        if not edge.idle:
            guard = guard_source(edge.guard, alphabet.labels)
            condition = f"on {guard}" if row[1:] else "otherwise"
            paid = "" if edge.reward == ZERO else f" reward {reward_source(edge.reward)}"
            yield names[edge.target], condition + paid


def _labels(transitions: Sequence[_Transition]) -> list[str]:
    return sorted({name for one in transitions for term in one.guard for name, _ in term})


def _state(number: str) -> str:
    return f"u{int(number)}".replace("-", "_")


def _machine_name(path: Path) -> str:
    name = "_".join(re.findall(r"\w+", path.stem))
    is_legal = name.isidentifier() and tokenize(Source(path.name, name))[0].kind == "NAME"
    return name if is_legal else f"task_{name}".removesuffix("_")


def _trimmed(span: Span) -> Span:
    start = span.end - len(span.text.lstrip())
    return Span(span.source, start, start + len(span.text.strip()))
