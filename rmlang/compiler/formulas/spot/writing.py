"""A formula in Spot's notation, in the form that Spot translates fastest.

Spot takes two states for one only if their formulas are equal in propositional logic, with each
temporal operator as an atom. Two common kinds of formula then have exponentially many states,
until the end, when they are minimised:

- Deadlines that overlap, as in `G(a -> F[0:20] b)`. Written flat, as `b | X b | X X b | …`, the
  nearer deadline absorbs the later one.
- Long sequences, as in `!c U (a & X(!c U …))`. A *guess* is an extra atom that says at which step
  an until ends, or which side of a disjunction holds. With guesses the automaton has a state for
  each goal, and with them projected away it is a nondeterministic automaton of the formula.

Spot 2.15 and 2.16 can also lose the target of an edge, and send it to the start instead. That needs
a next of a Boolean operator, and a repeated subformula; it befalls about one in 5,000 random
formulas with many repeats. So the start of each part is *marked*: it alone reads the atoms `m0`
and `m1`, and no right automaton reads them after its first step.
"""

from collections.abc import Iterable

from rmlang import limits
from rmlang.compiler.formulas.ordering import better_order
from rmlang.diagnostics import Span, error
from rmlang.syntax.ast.formulas import (
    Binary,
    Bounded,
    Junction,
    Label,
    Ltl,
    Truth,
    Unary,
    children,
    count,
    is_temporal,
    labels_in,
)

_LONG_SEQUENCE = 8
"""Open choices. Up to here Spot takes milliseconds, and each further one doubles that or more."""
_FLAT_CHARACTERS = 1_000_000
"""Windows within windows multiply when they are written flat. Past this they stay as they are."""
_NEXT = frozendict({"X": "X[!]", "WX": "X"})


class SpotFormula:
    """Its atoms are `p0`, `p1` and so on: first the labels, and then the guesses.

    Spot would read a user's `Gold` as `G old`.
    """

    def __init__(self, formula: Ltl, wary: bool = False) -> None:
        """A `wary` text has no next of a Boolean operator. Spot may take longer over it."""
        written = dict.fromkeys(label.name for label in labels_in(formula))
        self.labels = tuple(better_order(formula) or written)
        self._atoms = {label: f"p{number}" for number, label in enumerate(self.labels)}
        self._wary = wary
        self.guesses = 0
        self.text = self._in_parts(formula)

    def _in_parts(self, formula: Ltl) -> str:
        """Spot translates the parts under the Boolean operators one by one."""
        match formula if is_temporal(formula) else None:
            case Unary("!", operand):
                return f"!({self._in_parts(operand)})"
            case Junction(op, operands):
                return op.join(f"({self._in_parts(operand)})" for operand in operands)
            case Binary("->" | "<->" as op, left, right):
                return f"({self._in_parts(left)}){op}({self._in_parts(right)})"
        if _is_long_sequence(formula):  # Each guess must be tested near its goal.
            return _whole(f"!m0&m1|m0&({self._guessing(formula)})")
        # Left to itself, Spot orders atoms by the formulas that it translated earlier.
        return _whole(f"!m0&m1|m0&({self._plain(formula)})", self._atoms.values())

    def _guessing(self, formula: Ltl) -> str:
        if not _choices(formula):
            return self._plain(formula)
        match formula:
            case Unary("F", goal):
                return self._guessed("1", "U", goal)
            case Binary("U" | "W" as op, meanwhile, goal):
                return self._guessed(self._plain(meanwhile), op, goal)
            case Binary(op, left, right):
                return f"({self._plain(left)}){op}({self._guessing(right)})"
            case Junction("|", (first, *others)):
                text = self._guessing(first)
                for other in others:
                    guess = self._guess()
                    text = f"{guess}&({self._guessing(other)})|!{guess}&({text})"
                return text
            case Junction(op, operands):
                return op.join(f"({self._guessing(operand)})" for operand in operands)
        assert isinstance(formula, Unary | Bounded)
        return self._later(_prefix(formula), self._guessing(formula.operand))

    def _guessed(self, meanwhile: str, until: str, goal: Ltl) -> str:
        guess = self._guess()
        return f"(!{guess}&({meanwhile})) {until} ({guess}&({self._guessing(goal)}))"

    def _guess(self) -> str:
        self.guesses += 1
        return f"p{len(self.labels) + self.guesses - 1}"

    def _plain(self, formula: Ltl, overlaps: bool = False, ahead: str = "") -> str:
        """`overlaps` says that it can be due from several steps at once. `ahead` is next steps."""
        match formula:
            case Unary("X" | "WX", operand) | Bounded("X" | "WX", operand=operand):
                return self._plain(operand, overlaps, ahead + _prefix(formula))
            case Junction(op, operands) if overlaps and any(map(_looks_ahead, operands)):
                return _unfactored(op, [self._plain(one, overlaps, ahead) for one in operands])
            case Bounded(op, low, high, operand):
                window, inner = _prefix(formula), self._plain(operand, overlaps=True)
                steps = range(count(low), count(high) + 1)
                if (overlaps or self._wary) and len(steps) * len(inner) <= _FLAT_CHARACTERS:
                    strength, junction = ("!", "|") if op == "F" else ("", "&")
                    terms = [self._later(f"{ahead}X[{step}{strength}]", inner) for step in steps]
                    return _unfactored(junction, terms)
                text = f"{window}({inner})"
            case Label(name):
                text = self._atoms[name]
            case Truth(value):
                text = str(int(value))
            case Unary(op, operand):
                text = f"{op}({self._plain(operand, overlaps or op != '!')})"
            case Junction(op, operands):
                text = op.join(f"({self._plain(operand, overlaps)})" for operand in operands)
            case Binary(op, left, right):
                overlaps = overlaps or op.isalpha()
                text = f"({self._plain(left, overlaps)}) {op} ({self._plain(right, overlaps)})"
        return self._later(ahead, text) if ahead else text

    def _later(self, nexts: str, text: str) -> str:
        return f"{nexts}({_whole(text) if self._wary else text})"


def has_long_sequence(formula: Ltl) -> bool:
    """Whether it is one, or combines one with others."""
    if isinstance(formula, Unary | Binary | Junction) and not formula.op.isalpha():
        return any(map(has_long_sequence, children(formula)))  # type: ignore[arg-type]
    return _is_long_sequence(formula)


def _whole(text: str, order: Iterable[str] = ()) -> str:
    """The same formula, under a temporal operator that Spot does not see through.

    Spot tests atoms in the order in which it meets them, which in `order` is by their numbers.
    """
    return f"({'|'.join(['m0|!m0|m1', *order])}) R ({text})"


def _is_long_sequence(formula: Ltl) -> bool:
    return _choices(formula) > _LONG_SEQUENCE


def _choices(formula: Ltl) -> int:
    """How many untils and disjunctions a trace can leave open together.

    Only those count that are due once at most, and that no negation reaches.
    """
    match formula:
        case Unary("F", rest):
            return 1 + _choices(rest)
        case Binary("U" | "W", _, rest):
            return 1 + _choices(rest)
        case Unary("X" | "WX", rest) | Bounded("X" | "WX", operand=rest) | Binary("->", _, rest):
            return _choices(rest)
        case Junction("|", operands):
            return max(sum(map(is_temporal, operands)) - 1, 0) + max(map(_choices, operands))
        case Junction("&", operands) if counts := [*filter(None, map(_choices, operands))]:
            # Goals in any order need all the states that Spot gives them.
            return 1 + sum(counts) - len(counts)
    return 0


def _looks_ahead(formula: Ltl) -> bool:
    return isinstance(formula, Bounded) or (isinstance(formula, Unary) and formula.op in _NEXT)


def _unfactored(op: str, terms: list[str]) -> str:
    """A junction, as implications: Spot would turn `X a | X b` back into `X(a | b)`."""
    if len(terms) == 1:
        return terms[0]
    left, right = (
        _unfactored(op, half) for half in (terms[: len(terms) // 2], terms[len(terms) // 2 :])
    )
    return f"!({left})->({right})" if op == "|" else f"!(({left})->!({right}))"


def _prefix(formula: Unary | Bounded) -> str:
    """Spot's own next is the weak one."""
    if isinstance(formula, Unary):
        return _NEXT[formula.op]
    low, high = count(formula.low), count(formula.high)
    _check_bound(high, formula.span)
    return f"F[{low}:{high}!]" if formula.op in ("X", "F") else f"G[{low}:{high}]"


def _check_bound(steps: int, span: Span) -> None:
    if steps > limits.AUTOMATON_STATES:
        raise error(
            f"counting these steps takes more states than the limit of {limits.AUTOMATON_STATES:,}",
            span,
        )
