"""Asks a solver whether any table of a given size fits. Paths are encoded only as needed."""

from collections.abc import Hashable
from itertools import combinations, product
from typing import Literal

from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.exact.solvers import Solver, solver_for
from rmlang.machine_inference.kernels import signs
from rmlang.machine_inference.observations import END, ENDED, NEGATIVE, POSITIVE, STAYS, WENT_ON
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.arrays import Ints


def solve(problem: Problem, states: int, budget: float) -> Ints | Literal["none", "unknown"]:
    """A table of at most this many states that fits, or whether it is proved that none does."""
    if (states * states * problem.letters) * (3 + len(problem.constraints.next)) > budget:
        return "unknown"
    with solver_for(problem.noise) as solver:
        encoding = _Encoding(problem, states, solver)
        table = problem.blank(states)
        while len(witnesses := problem.witnesses(table)):
            solver.spent += 100 + len(problem.nodes.parent) / 100
            for node in witnesses[: TUNING.solver_counterexamples].ravel().tolist():
                encoding.add_path(node, budget)
            answer = solver.solve(budget)
            if not answer:
                return "unknown" if answer is None else "none"
            table = encoding.table()
        return table


class _Encoding:
    """The clauses for transitions, endings and advice, which are the same for both solvers."""

    def __init__(self, problem: Problem, states: int, solver: Solver) -> None:
        self._problem, self._solver = problem, solver
        self._states = range(states)
        self._variables: dict[Hashable, int] = {}
        self._goes = {
            letter: [
                [self._variable("goes", p, letter, q) for q in self._states] for p in self._states
            ]
            for letter in problem.free.tolist()
        }
        self._reaches = {0: self._fresh_state(0)}
        """For each encoded node: the variables that say which state it reaches."""
        self._observed = {0}
        solver.add([[self._reaches[0][0]], *([-other] for other in self._reaches[0][1:])])
        self._add_transitions()
        self._add_advice()

    def add_path(self, node: int, budget: float) -> None:
        """Require what was observed on the way to a node, as far as the budget goes."""
        path = []
        while node not in self._observed:
            path.append(node)
            node = int(self._problem.nodes.parent[node])
        for node in reversed(path):
            if self._solver.spent < budget:
                self._observe(node)

    def table(self) -> Ints:
        rows = [row for rows in self._goes.values() for row in rows]
        cells = list(product(self._states, range(self._problem.letters)))
        # Only advice can need an ending that no episode has shown.
        ends = {self._variables.get(("ends", *cell), 0): cell for cell in cells}
        ends = ends if len(self._problem.constraints.starts) else {}
        ends.pop(0, None)
        true = self._solver.true_among([*(one for row in rows for one in row), *ends])
        table = self._problem.blank(len(self._states))
        for letter, rows in self._goes.items():
            table[:, letter] = [[one in true for one in row].index(True) for row in rows]
        for variable in true.intersection(ends):
            table[ends[variable]] = END
        return table

    def _variable(self, *key: Hashable) -> int:
        return self._variables.setdefault(key, len(self._variables) + 1)

    def _fresh_state(self, node: int) -> list[int]:
        return [self._variable("reaches", node, state) for state in self._states]

    def _add_transitions(self) -> None:
        """One target a cell. States are numbered as they first appear, which breaks symmetry."""
        clauses = []
        earlier: list[int] = []
        for p, letter in product(self._states, self._goes):
            goes = self._goes[letter][p]
            clauses += [goes, *([-one, -other] for one, other in combinations(goes, 2))]
            used = [self._variable("used", p, letter, q) for q in self._states]
            for q in self._states[1:]:
                clauses.append([-used[q], goes[q], *earlier[q : q + 1]])
                if q > 1:
                    clauses.append([-goes[q], *earlier[q - 1 : q]])
            earlier = used
        self._solver.add(clauses)

    def _add_advice(self) -> None:
        """Wherever the product with an advice can get, the signs that it forbids are not paid."""
        problem, variable = self._problem, self._variable
        starts, moves, against = (column.tolist() for column in problem.constraints)
        clauses = [[variable("meets", 0, start)] for start in starts]
        for p, z, letter in product(self._states, range(len(moves)), range(problem.letters)):
            here, after = variable("meets", p, z), moves[z][letter]
            for sign in (POSITIVE, NEGATIVE):
                if against[z][letter] & sign:
                    clauses.append([-here, -variable("sign", p, letter, sign)])
            if problem.fatal[letter]:
                continue
            unless = [-here, variable("ends", p, letter)]
            if letter in self._goes:
                for q, goes in enumerate(self._goes[letter][p]):
                    clauses.append([*unless, -goes, variable("meets", q, after)])
            elif after != z:
                clauses.append([*unless, variable("meets", p, after)])
        self._solver.add(clauses)

    def _state_of(self, node: int) -> list[int]:
        """The variables for the state after a node, whose own step is encoded already."""
        if node not in self._reaches:
            nodes = self._problem.nodes
            before, goes = (
                self._reaches[int(nodes.parent[node])],
                self._goes[int(nodes.letter[node])],
            )
            after = self._reaches[node] = self._fresh_state(node)
            clauses = [
                [-source, -edge, target]
                for source, row in zip(before, goes, strict=True)
                for edge, target in zip(row, after, strict=True)
            ]
            self._solver.add([after, *clauses, *([-a, -b] for a, b in combinations(after, 2))])
        return self._reaches[node]

    def _observe(self, node: int) -> None:
        problem, variable = self._problem, self._variable
        parent, letter, low, high, flags, _ = (column[node].item() for column in problem.nodes)
        self._observed.add(node)
        clauses = []
        for p, here in enumerate(self._state_of(parent)):
            if ("pays", p, letter, low, high, flags) not in self._variables:
                self._define(p, letter, low, high, flags)
            clauses.append([-here, variable("pays", p, letter, low, high, flags)])
        self._solver.add(clauses)

    def _define(self, p: int, letter: int, low: float, high: float, flags: int) -> None:
        """Say what follows from a cell's having shown an observation."""
        problem, variable = self._problem, self._variable
        shown, ends = variable("pays", p, letter, low, high, flags), variable("ends", p, letter)
        self._solver.pays(p * problem.letters + letter, low, high, shown)
        clauses = []
        if flags & (WENT_ON | ENDED):
            clauses.append([-shown, ends if flags & ENDED else -ends])
        if flags & STAYS and letter in self._goes:
            clauses.append([-shown, self._goes[letter][p][p]])
        if sign := signs(low, high, problem.noise):
            clauses.append([-shown, variable("sign", p, letter, sign)])
        self._solver.add(clauses)
