"""`task = environment`: a model's own rewards, in the form that learning and planning need."""

import functools
from dataclasses import replace

import numpy as np

from rmlang import limits
from rmlang.diagnostics import error
from rmlang.model.alphabet import Alphabet
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.reward import Reward
from rmlang.model.settings import OWN_REWARDS


@functools.lru_cache(maxsize=2)
def with_own_rewards(mdp: Mdp) -> tuple[Mdp, RewardMachine]:
    """The same world, whose alphabet lists a letter once for each reward that comes with it, and
    the machine of one state that pays those."""
    assert mdp.reward is not None
    pairs = list(zip(mdp.letter.tolist(), mdp.reward.tolist(), strict=True))
    number = {pair: index for index, pair in enumerate(dict.fromkeys(pairs))}
    alphabet = Alphabet(mdp.alphabet.labels, mdp.alphabet.trace(letter for letter, _ in number))
    if len(alphabet) > limits.ALPHABET_LETTERS:
        most = limits.ALPHABET_LETTERS
        raise error(f"the environment yields more label sets and rewards than {most:,}")
    paid = tuple(Reward.constant(reward) for _, reward in number)
    stays = np.zeros((1, len(alphabet)), np.int32)
    machine = RewardMachine(OWN_REWARDS, alphabet, ("always",), np.zeros(1, bool), stays, (paid,))
    letter = np.array([number[pair] for pair in pairs], np.int32)
    return replace(mdp, alphabet=alphabet, letter=letter), machine
