"""The two solvers behind one face: clauses of integers, and a literal for "this cell pays that"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, Protocol

lazy import pysolvers
lazy import z3
lazy from pysat.solvers import Cadical153

from rmlang.machine_inference.kernels import allowed_means, clash

_CONFLICTS_PER_CALL = 2000
_RESOURCES_PER_UNIT = 4


class Solver(Protocol):
    spent: float
    """The work so far, in units that take about as long as loading one clause into CaDiCaL."""

    def add(self, clauses: list[list[int]]) -> None: ...

    def pays(self, cell: int, low: float, high: float, literal: int) -> None:
        """Make a fresh literal imply that the cell's output explains rewards from low to high."""

    def solve(self, budget: float) -> bool | None:
        """Whether there is a solution; None if `spent` reached the budget first."""

    def true_among(self, variables: Iterable[int]) -> set[int]: ...


@contextmanager
def solver_for(noise: float) -> Iterator[Solver]:
    if noise:
        yield _Smt(noise)
        return
    with Cadical153() as cadical:
        yield _Sat(cadical)


class _Sat:
    """Exact rewards: a cell pays one of the values seen."""

    def __init__(self, cadical: Any) -> None:
        self.spent = 0.0
        self._cadical = cadical
        self._values: dict[int, list[tuple[float, float, int]]] = defaultdict(list)

    def add(self, clauses: list[list[int]]) -> None:
        self._cadical.append_formula(clauses)
        self.spent += len(clauses)

    def pays(self, cell: int, low: float, high: float, literal: int) -> None:
        self.add(
            [
                [-literal, -other]
                for least, most, other in self._values[cell]
                if clash(min(low, least), max(high, most), 0, 0.0)
            ]
        )
        self._values[cell].append((low, high, literal))

    def solve(self, budget: float) -> bool | None:
        while self.spent < budget:
            before = self._cadical.accum_stats()["propagations"]
            self._cadical.conf_budget(int(min(_CONFLICTS_PER_CALL, (budget - self.spent) / 50 + 1)))
            answer = self._solve_limited()
            self.spent += 200 + (self._cadical.accum_stats()["propagations"] - before) / 5
            if answer is not None:
                return answer
        return None

    def true_among(self, variables: Iterable[int]) -> set[int]:
        return set(variables).intersection(pysolvers.cadical153_model(self._cadical.cadical) or ())

    def _solve_limited(self) -> bool | None:
        """On the main thread, python-sat's own method takes over SIGINT, and leaves its handler by
        `longjmp` without putting ours back: the next Ctrl-C is a segmentation fault. Told that
        this is another thread, it leaves Ctrl-C to Python, which acts when the call returns."""
        is_main_thread = 0
        status: int = pysolvers.cadical153_solve_lim(self._cadical.cadical, [], is_main_thread)
        return status > 0 if status else None


class _Smt:
    """Noisy rewards: a cell has a real centre, within half the noise of all that it pays."""

    def __init__(self, noise: float) -> None:
        self.spent = 0.0
        self._z3 = z3
        self._noise = noise
        self._context = z3.Context()
        self._solver = z3.SimpleSolver(ctx=self._context)
        self._variables = 0
        self._cells: set[int] = set()
        # Text loads several times faster than terms built through the Python interface.
        self._lines: list[str] = []

    def add(self, clauses: list[list[int]]) -> None:
        self._declare(max((abs(one) for clause in clauses for one in clause), default=0))
        self._lines += (
            f"(assert (or {' '.join(f'b{n}' if n > 0 else f'(not b{-n})' for n in clause)}))"
            for clause in clauses
        )
        self.spent += 10 * len(clauses)

    def pays(self, cell: int, low: float, high: float, literal: int) -> None:
        self._declare(literal)
        if cell not in self._cells:
            self._cells.add(cell)
            self._lines.append(f"(declare-const o{cell} Real)")
        floor, ceiling = map(_real, allowed_means(low, high, self._noise))
        self._lines.append(f"(assert (=> b{literal} (<= {floor} o{cell} {ceiling})))")
        self.spent += 40

    def solve(self, budget: float) -> bool | None:
        if self.spent >= budget:
            return None
        self._solver.from_string("".join(self._lines))
        self._lines.clear()
        before = self._resources()
        left = (budget - self.spent) * _RESOURCES_PER_UNIT
        self._solver.set("rlimit", int(left) + 1 if left < 1 << 31 else 0)
        answer = self._solver.check()
        self.spent += 1000 + (self._resources() - before) / _RESOURCES_PER_UNIT
        if answer != self._z3.unknown:
            return bool(answer == self._z3.sat)
        if self.spent < budget:  # Nothing else stops Z3 early on linear arithmetic.
            raise KeyboardInterrupt
        return None

    def true_among(self, variables: Iterable[int]) -> set[int]:
        model, z3 = self._solver.model(), self._z3
        return {n for n in variables if z3.is_true(model[z3.Bool(f"b{n}", self._context)])}

    def _declare(self, variable: int) -> None:
        self._lines += (f"(declare-const b{n + 1} Bool)" for n in range(self._variables, variable))
        self._variables = max(self._variables, variable)

    def _resources(self) -> int:
        statistics = self._solver.statistics()
        known = "rlimit count" in statistics.keys()  # noqa: SIM118 (not a dict)
        return int(statistics.get_key_value("rlimit count")) if known else 0


def _real(value: float) -> str:
    exact = Fraction(value)
    size = f"(/ {abs(exact.numerator)}.0 {exact.denominator}.0)"
    return size if value >= 0 else f"(- {size})"
