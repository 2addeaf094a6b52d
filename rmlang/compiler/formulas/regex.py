"""Regular expressions as rules: the position automaton, made deterministic step by step."""

import operator
from collections.abc import Callable, Hashable
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from rmlang import limits
from rmlang.compiler.formulas.ordering import better_order
from rmlang.diagnostics import error
from rmlang.model.alphabet import Letter
from rmlang.model.bdd import FALSE, TRUE, Diagrams
from rmlang.model.languages import NEVER
from rmlang.model.nfa import bits, pruned, subset_outcomes
from rmlang.model.symbolic import Symbolic
from rmlang.syntax.ast.formulas import (
    Binary,
    Choice,
    Formula,
    Junction,
    Label,
    Ltl,
    Regex,
    Repeat,
    Sequence,
    Step,
    Truth,
    Unary,
    children,
    count,
    labels_in,
)


class _Fragment(NamedTuple):
    """The positions that can match a subexpression's first step and its last one, as bits."""

    first: int = 0
    last: int = 0
    optional: bool = True


class Pattern(Symbolic):
    """A position is one copy of one atom. A state is those that may match next, as bits."""

    def __init__(self, regex: Regex) -> None:
        if _size(regex) > limits.AUTOMATON_STATES:
            raise error(
                "with its repeats written out, this expression has more steps than the limit of "
                f"{limits.AUTOMATON_STATES:,}",
                regex.span,
            )
        self.labels = tuple(dict.fromkeys(label.name for label in labels_in(regex)))
        self._regex = regex
        self._guarded: dict[Ltl, int] = {}
        self._follow: list[int] = []
        self._covered: list[int] = []
        """For each position, those that can match nothing that it cannot."""
        self._matching: dict[Letter, int] = {}
        whole = self._add(regex)
        self.start, self._last = whole.first, whole.last

    @property
    def order(self) -> list[str]:
        return better_order(self._regex) or list(self.labels)

    def advance(self, state: int, letter: Letter) -> tuple[Hashable, bool]:
        if letter not in self._matching:
            self._matching[letter] = sum(
                positions for guard, positions in self._guarded.items() if _holds(guard, letter)
            )
        following, accepted = self._after(state & self._matching[letter])
        return following or NEVER, accepted

    def outcomes(self, diagrams: Diagrams) -> Callable[[int], int]:
        guards = [(_letters(guard, diagrams), own) for guard, own in self._guarded.items()]
        union = subset_outcomes(diagrams, self._covered)

        def outcomes(state: int) -> int:
            steps = ((*self._after(state & own), guard) for guard, own in guards if state & own)
            return union((2 * following + accepted, guard) for following, accepted, guard in steps)

        return outcomes

    def _after(self, matched: int) -> tuple[int, bool]:
        following = 0
        for position in bits(matched):
            following |= self._follow[position]
        return pruned(following, self._covered), bool(matched & self._last)

    def _add(self, regex: Regex) -> _Fragment:
        match regex:
            case Step(guard):
                bit = 1 << len(self._follow)
                self._guarded[guard] = self._guarded.get(guard, 0) | bit
                self._follow.append(0)
                self._covered.append(0)
                return _Fragment(bit, bit, optional=False)
            case Choice(options):
                firsts, lasts, optional = zip(*map(self._add, options), strict=True)
                return _Fragment(sum(firsts), sum(lasts), any(optional))
            case Sequence(parts):
                whole = _Fragment()
                for part in map(self._add, parts):
                    self._link(whole.last, part.first)
                    whole = _Fragment(
                        whole.first | (part.first if whole.optional else 0),
                        part.last | (whole.last if part.optional else 0),
                        whole.optional and part.optional,
                    )
                return whole
        return self._add_repeat(regex)

    def _add_repeat(self, repeat: Repeat) -> _Fragment:
        if not _size(repeat):
            return _Fragment()
        base = len(self._follow)
        copies = [self._add(repeat.operand) for _ in range(_copies(repeat))]
        low = 0 if copies[0].optional else count(repeat.low)
        for copy, following in pairwise(copies):
            self._link(copy.last, following.first)
        if repeat.high is None:
            self._link(copies[-1].last, copies[-1].first)

        # Only the copy with the most freedom left matters, or `.* a .{0,30}` would need 2³⁰ states.
        width = (len(self._follow) - base) // len(copies)
        enough = max(low - 1, 0)
        freest_last = (
            range(len(copies)) if repeat.high is None else range(len(copies) - 1, enough - 1, -1)
        )
        weaker = 0
        for index in freest_last:
            origin = base + index * width
            for offset in range(width):
                self._covered[origin + offset] |= weaker << offset
            weaker |= 1 << origin
        return _Fragment(copies[0].first, sum(copy.last for copy in copies[enough:]), low == 0)

    def _link(self, sources: int, targets: int) -> None:
        for position in bits(sources):
            self._follow[position] |= targets


def _copies(repeat: Repeat) -> int:
    return max(count(repeat.low), 1) if repeat.high is None else count(repeat.high)


def _size(regex: Regex) -> int:
    match regex:
        case Repeat(operand):
            return _copies(regex) * _size(operand)
        case Sequence(parts) | Choice(parts):
            return sum(map(_size, parts))
    return 1


def _holds(guard: Ltl, letter: Letter) -> bool:
    match guard:
        case Label(name):
            return name in letter
        case Truth(value):
            return value
        case Unary(operand=operand):
            return not _holds(operand, letter)
        case Junction(op, operands):
            return (all if op == "&" else any)(_holds(operand, letter) for operand in operands)
        case Binary("->", left, right):
            return _holds(left, letter) <= _holds(right, letter)
        case Binary("<->", left, right):
            return _holds(left, letter) == _holds(right, letter)
    raise AssertionError("a step's guard has no temporal operator")


def _letters(guard: Formula, diagrams: Diagrams) -> int:
    parts = [_letters(part, diagrams) for part in children(guard)]
    match guard:
        case Label(name):
            return diagrams.test(name)
        case Truth(value):
            return TRUE if value else FALSE
        case Junction(op):
            return reduce(diagrams.both if op == "&" else diagrams.either, parts)
        case Binary(op):
            return diagrams.lifted(operator.le if op == "->" else operator.eq)(*parts)
    return diagrams.negated(*parts)
