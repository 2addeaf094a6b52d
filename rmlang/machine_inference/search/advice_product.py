"""Proposes the product of the advice with a table that was found without it.

No single move may bring a table closer to its advice, but their product obeys it.
"""

from dataclasses import replace

import numpy as np

from rmlang.machine_inference.evidence.advice import joined
from rmlang.machine_inference.observations import END, ENDED, Constraints
from rmlang.machine_inference.search.rounds import Proposer, Search, Turn
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.arrays import Ints


class AdviceProduct(Proposer):
    """A share is a fixed amount of work for the search without advice."""

    def suits(self) -> bool:
        return len(self.problem.constraints.starts) > 0

    def propose(self, shares: int) -> Turn:
        problem, annealer = self.problem, self.annealer
        search = Search(
            replace(problem, constraints=joined([], problem.letters)),
            self.search.start,
            annealer.most_states,
            int(annealer.random[0]),
            self.search.proposers,
        )
        unadvised = search.annealer
        while not unadvised.best and unadvised.work < shares * TUNING.unadvised_work:
            before = unadvised.work
            search.find(before + 1)
            annealer.work += unadvised.work - before
            yield None
        if not unadvised.best:
            return
        table = unadvised.best.table
        ends = problem.cells(table).flags.reshape(table.shape) & ENDED > 0
        joint = _product(np.where(ends, END, table), problem.constraints, annealer.most_states)
        if joint is not None:
            blank = problem.blank(len(joint))
            blank[:, problem.free] = joint[:, problem.free]
            yield from annealer.judge(blank)


def _product(table: Ints, constraints: Constraints, most_states: int) -> Ints | None:
    """A table that also follows every advice, and so is compatible if no step refutes one."""
    targets, moves = table.tolist(), constraints.next.tolist()
    number = {(0, *constraints.starts.tolist()): 0}
    states, rows = list(number), []
    for own, *others in states:
        row = []
        for letter, target in enumerate(targets[own]):
            after = (target, *(moves[other][letter] for other in others))
            if target != END and after not in number:
                number[after] = len(states)
                states.append(after)
            row.append(number.get(after, END))
        rows.append(row)
        if len(states) > most_states:
            return None
    return np.array(rows, np.int32)
