"""An environment of your own, for `rmlang run vault.rm --plugin vault.py`.

Its reward depends on the past, which its observations do not show.
"""

import gymnasium
from gymnasium import spaces

SIZE = 5
LEVER, KEY, VAULT = (4, 0), (0, 4), (4, 4)
MOVES = [(0, -1), (1, 0), (0, 1), (-1, 0)]


class Vault(gymnasium.Env):
    """Pull the lever, then take the key, then open the vault."""

    def __init__(self):
        self.observation_space = spaces.Tuple([spaces.Discrete(SIZE), spaces.Discrete(SIZE)])
        self.action_space = spaces.Discrete(len(MOVES))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.to_do = (0, 0), [LEVER, KEY, VAULT]
        return self.position, {}

    def step(self, action):
        (x, y), (dx, dy) = self.position, MOVES[action]
        self.position = (min(max(x + dx, 0), SIZE - 1), min(max(y + dy, 0), SIZE - 1))
        if self.position == self.to_do[0]:
            self.to_do.pop(0)
        opened = not self.to_do
        return self.position, float(opened), opened, False, {}


gymnasium.register("Vault-v0", entry_point=Vault, max_episode_steps=300)
