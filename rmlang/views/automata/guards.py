"""Boolean formulas over labels: how to write a set of cubes shortly, and in any notation."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple


class Test(NamedTuple):
    """That the label of this number is present, or absent. They sort with the present first."""

    absent: bool
    label: int


class Joined(NamedTuple):
    op: Literal["&", "|"]
    parts: tuple[Guard, ...]


type Guard = Test | Joined
type Cube = frozenset[Test]
"""Tests that must all hold."""

TRUE, FALSE = Joined("&", ()), Joined("|", ())
_SIMPLIFIED_CUBES = 64
"""The work grows with the square of the cubes, and nobody reads a guard of more."""


def any_of(cubes: list[Cube]) -> Guard:
    """The union of the cubes, with what they share factored out."""
    terms: list[Guard] = []
    while len(cubes) > 1 and all(cubes):
        counts = Counter(test for cube in cubes for test in sorted(cube))
        ((commonest, count),) = counts.most_common(1)
        if count == 1:
            break
        holders = [cube for cube in cubes if commonest in cube]
        shared = frozenset.intersection(*holders)
        rests = [cube - shared for cube in holders]
        present = set(cubes)
        candidates = (cube - rests[0] for cube in cubes if cube >= rests[0])
        factors = [
            one for one in candidates if one and all(one | rest in present for rest in rests)
        ]
        if not all(rests):
            factors = [shared]
        terms.append(join("&", [any_of(factors), any_of(rests)]))
        done = {factor | rest for factor in factors for rest in rests}
        cubes = [cube for cube in cubes if cube not in done]
    return join("|", [*terms, *(join("&", cube) for cube in cubes)])


def none_of(cubes: list[Cube]) -> Guard:
    """What lies outside all the cubes."""
    facts: set[Test] = set()
    while new := {_opposite(test) for cube in cubes if len(cube) == 1 for test in cube}:
        facts |= new
        refuted = set(map(_opposite, new))
        cubes = [cube - new for cube in cubes if refuted.isdisjoint(cube)]
    return join("&", [*facts, negated(any_of(_simplified(cubes)))])


def _simplified(cubes: list[Cube]) -> list[Cube]:
    """The same union, with no test and no cube to spare."""
    cubes = list(dict.fromkeys(cubes))
    if len(cubes) > _SIMPLIFIED_CUBES:
        return cubes
    for index, cube in enumerate(cubes):
        for test in sorted(cube, reverse=True):
            if _covers(cubes, cubes[index] - {test}):
                cubes[index] -= {test}
    for cube in sorted(cubes, key=len, reverse=True):
        others = cubes.copy()
        others.remove(cube)
        if _covers(others, cube):
            cubes = others
    return cubes


def _covers(cubes: list[Cube], part: Cube) -> bool:
    """Whether one of the cubes holds wherever `part` does."""
    refuted = set(map(_opposite, part))
    rests = [cube - part for cube in cubes if refuted.isdisjoint(cube)]
    if not all(rests):
        return True
    tests = {test for rest in rests for test in rest}
    # A test whose opposite no cube makes can always be failed.
    contested = {test for test in tests if _opposite(test) in tests}
    rests = [rest for rest in rests if rest <= contested]
    if not rests:
        return False
    shortest = min(rests, key=len)
    test = min(shortest)
    return all(_covers(rests, frozenset([one])) for one in (_opposite(test), test))


def length(guard: Guard) -> int:
    return 1 if isinstance(guard, Test) else sum(map(length, guard.parts))


def write(guard: Guard, name: Callable[[int], str], true: str = "true") -> str:
    if isinstance(guard, Test):
        return "!" * guard.absent + name(guard.label)
    parts = (
        write(part, name) if isinstance(part, Test) else f"({write(part, name)})"
        for part in guard.parts
    )
    return f" {guard.op} ".join(parts) or (true if guard == TRUE else f"!{true}")


def join(op: Literal["&", "|"], guards: Iterable[Guard]) -> Guard:
    parts: list[Guard] = []
    for guard in guards:
        if isinstance(guard, Joined) and guard.op == op:
            parts += guard.parts
        elif guard in (TRUE, FALSE):
            return guard
        else:
            parts.append(guard)
    parts.sort(key=lambda part: (2 * part.absent, part.label) if isinstance(part, Test) else (1, 0))
    return parts[0] if len(parts) == 1 else Joined(op, tuple(parts))


def _opposite(test: Test) -> Test:
    return Test(not test.absent, test.label)


def negated(guard: Guard) -> Guard:
    if isinstance(guard, Test):
        return _opposite(guard)
    return join("|" if guard.op == "&" else "&", map(negated, guard.parts))
