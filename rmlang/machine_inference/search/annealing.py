"""Proposes tables by simulated annealing alone. A share is one sweep of moves at each price."""

from rmlang.machine_inference.search.rounds import Proposer, Turn
from rmlang.machine_inference.tuning import TUNING


class Annealing(Proposer):
    """Sheds the states that explain little, then adds states for as long as a fit seems near."""

    def propose(self, shares: int) -> Turn:
        search, annealer = self.search, self.annealer
        for price in TUNING.rising_prices:
            search.current = yield from annealer.grow(search.current, price, shares)
        search.note_progress()
        for _ in range(TUNING.near_tries):
            if annealer.misfit < TUNING.near_misfit:
                search.current = yield from annealer.grow(search.current, TUNING.near_price)
