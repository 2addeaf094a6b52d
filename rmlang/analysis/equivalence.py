"""Whether a learned machine is the true one, as far as the world can tell."""

import numpy as np

from rmlang.model.alphabet import Trace
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.planning.paths import shortest_path


def difference(
    mdp: Mdp, true: RewardMachine, learned: RewardMachine, noise: float = 0.0
) -> Trace | None:
    """A shortest episode's trace on which the two pay or end differently, or None."""
    truth, guess = Payoffs.of(true.over(mdp.alphabet)), Payoffs.of(learned.over(mdp.alphabet))
    both, _, guessed = truth.tracking(guess.next, mdp.alphabet)
    tolerance = np.diff(np.unique(truth.reward)).min(initial=noise) / 4
    pays_otherwise = ~np.isclose(guess.reward[guessed], both.reward, rtol=1e-9, atol=tolerance)
    ends_otherwise = guess.carry[guessed] != both.carry
    path = shortest_path(mdp, both, pays_otherwise | ends_otherwise, pays_otherwise)
    return path.trace if path and len(path.trace) <= mdp.horizon else None
