"""Proposes tables near the last machine, which a new counterexample seldom changes much."""

from rmlang.machine_inference.search.rounds import Proposer, Turn
from rmlang.machine_inference.tuning import TUNING


class LocalAnnealing(Proposer):
    """A share is one sweep of moves at each price."""

    def propose(self, shares: int) -> Turn:
        search = self.search
        for price in TUNING.local_prices:
            search.current = yield from self.annealer.grow(search.current, price, shares)
