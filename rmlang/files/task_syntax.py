"""The text of a task file, in any dialect. It looks like Python, but is only parsed."""

import re
from decimal import Decimal
from typing import NamedTuple

from rmlang import limits
from rmlang.diagnostics import Diagnostic, RmlangError, Source, Span, error
from rmlang.model.reward import Reward

CONSTANT, NOISY, NOISY_BY_LABEL = FUNCTIONS = (
    "ConstantRewardFunction",
    "NoisyContRewardFunction",
    "NoisyContLabelRewardFunction",
)
PLAIN = "a plain number"

_STATE = r"-?[0-9]{1,9}"
_START = re.compile(_STATE)
_FINALS = re.compile(rf"[\[({{]\s*(?:{_STATE}\s*(?:,\s*{_STATE}\s*)*(?:,\s*)?)?[\])}}]")
_GUARD = r"""(?P<quote>['"])(?P<guard>[^'"]*)(?P=quote)"""
_TRANSITION = re.compile(
    rf"\(\s*(?P<source>{_STATE})\s*,\s*(?P<target>{_STATE})\s*,\s*{_GUARD}\s*,(?P<reward>.*)\),?"
)
_CALL = re.compile(r"(?P<function>\w+)\s*\((?P<arguments>.*)\)")
_PAIR = r"(?P<centre>[^,()]*),(?P<reach>[^,()]*)"
_ENTRY = re.compile(rf"\s*{_GUARD}\s*:\s*\({_PAIR}\)\s*(?:,\s*|$)")
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_LITERAL = re.compile(r"(?P<nots>[!\s]*)(?P<name>\w+)\s*")
_SHAPE = "a transition looks like (0,1,'a&!b',ConstantRewardFunction(1)) or (0,1,'event',1)"

type Guard = tuple[tuple[tuple[str, bool], ...], ...]
"""Alternatives. Each lists labels, with whether they must be present."""
type Payment = tuple[tuple[Guard, Reward], ...]
"""The first guard that holds pays its reward, and nothing is paid if none does."""

ALWAYS: Guard = ((),)


class Transition(NamedTuple):
    source: int
    target: int
    guard: Guard
    payment: Payment
    function: str
    """How the reward is written: one of `FUNCTIONS`, or `PLAIN`."""
    line: Span
    guard_span: Span
    reward_span: Span

    @property
    def labels(self) -> set[str]:
        guards = [self.guard, *(guard for guard, _ in self.payment)]
        return {name for guard in guards for term in guard for name, _ in term}


class TaskFile(NamedTuple):
    start: int
    listed: frozenset[int]
    """The final states that the second line lists."""
    listing: Span | None
    """That line, if the file has it."""
    transitions: tuple[Transition, ...]


def parse_task(source: Source) -> TaskFile:
    lines = [
        _trimmed(Span(source, *found.span()))
        for found in re.finditer(r"^[^#\n]+", source.text, re.MULTILINE)
        if found[0].strip()
    ]
    if not lines:
        raise error(f"{source.name} holds no task")
    first, *lines = lines
    if not _START.fullmatch(first.text):
        raise error("a task file begins with the number of its initial state", first)
    listing = lines.pop(0) if lines and _FINALS.fullmatch(lines[0].text) else None
    if not lines:
        raise error(f"{source.name} has no transitions", help=_SHAPE)
    if not (listing or lines[0].text.startswith("(")):
        raise error("expected a list of final states, such as [2], or a transition", lines[0])
    transitions: list[Transition] = []
    problems: list[Diagnostic] = []
    for line in lines:
        try:
            transitions.append(_transition(line))
        except RmlangError as failure:
            problems += failure.diagnostics
    if problems:
        raise RmlangError(*problems[: limits.ERRORS_SHOWN])
    listed = frozenset(map(int, re.findall(_STATE, listing.text if listing else "")))
    return TaskFile(int(first.text), listed, listing, tuple(transitions))


def _transition(line: Span) -> Transition:
    if not (found := _TRANSITION.fullmatch(line.text)):
        raise error("cannot read this transition", line, _SHAPE)
    guard, reward = _part(line, found, "guard"), _part(line, found, "reward")
    states = int(found["source"]), int(found["target"])
    return Transition(*states, _guard(guard), *_payment(reward), line, guard, reward)


def _guard(span: Span) -> Guard:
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
        terms += [tuple(term)] if possible else []
    return tuple(terms)


def _payment(span: Span) -> tuple[Payment, str]:
    if not (call := _CALL.fullmatch(span.text)):
        return ((ALWAYS, Reward.constant(float(_number(span)))),), PLAIN
    function, arguments = call["function"], _part(span, call, "arguments")
    if function == CONSTANT:
        return ((ALWAYS, Reward.constant(float(_number(arguments)))),), function
    if function == NOISY:
        if not (pair := re.fullmatch(_PAIR, arguments.text)):
            raise error(f"expected two numbers, as in {NOISY}(1, 0.2)", span)
        return ((ALWAYS, _noisy(arguments, pair)),), function
    if function == NOISY_BY_LABEL:
        return _by_label(arguments), function
    raise error(
        f"no known dialect has the reward function `{function}`, which is Python code",
        span,
        help=f"only {', '.join(FUNCTIONS)} and numbers convert; write this machine as a block",
    )


def _by_label(table: Span) -> Payment:
    unreadable = error("expected a table such as {'a': (1, 0.2), '!a': (0, 0)}", table)
    if not (braces := re.fullmatch(r"\{(?P<entries>.*)\}", table.text)):
        raise unreadable
    entries, cases, place = _part(table, braces, "entries"), {}, 0
    while place < len(entries.text):
        if not (entry := _ENTRY.match(entries.text, place)):
            raise unreadable
        guard = _part(entries, entry, "guard")
        if guard.text in cases:
            raise error("this table has the same guard twice", guard, "keep the one that is meant")
        cases[guard.text], place = (_guard(guard), _noisy(entries, entry)), entry.end()
    return tuple(cases.values())


def _noisy(span: Span, found: re.Match[str]) -> Reward:
    # In decimals, so that 1.1 - 0.2 prints as 0.9.
    centre, reach = _number(_part(span, found, "centre")), _number(_part(span, found, "reach"))
    return Reward.uniform(float(centre - abs(reach)), float(centre + abs(reach)))


def _number(span: Span) -> Decimal:
    if not _NUMBER.fullmatch(span.text):
        raise error("this reward is not a plain number", span)
    if abs(float(span.text)) > limits.REWARD:
        raise error(f"this reward is beyond the limit of {limits.REWARD:g}", span)
    return Decimal(span.text)


def _part(span: Span, found: re.Match[str], group: str) -> Span:
    """A group of a match in the span's text."""
    start, end = found.span(group)
    return _trimmed(Span(span.source, span.start + start, span.start + end))


def _trimmed(span: Span) -> Span:
    start = span.end - len(span.text.lstrip())
    return Span(span.source, start, start + len(span.text.strip()))
