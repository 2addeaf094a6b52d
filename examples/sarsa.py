"""SARSA on pairs of world state and machine state.

rmlang run sarsa.rm --plugin sarsa.py
"""

import numpy as np

import rmlang


@rmlang.algorithm("sarsa", sees_machine=True)
class Sarsa:
    def __init__(
        self,
        problem: rmlang.Problem,
        alpha: float = 0.5,
        epsilon: float = 0.1,
        initial: float = 1.0,
    ):
        self.problem, self.machine = problem, problem.machine
        self.alpha, self.epsilon = alpha, epsilon
        self.q = np.full((problem.states, len(self.machine.states), problem.actions), initial)

    def train(self, env):
        q, discount = self.q, self.problem.discount
        while True:  # env.step ends the run when its steps are spent.
            (state, _), memory, over = env.reset(), 0, False
            action = self.explore(state, memory)
            while not over:
                after, reward, terminated, truncated, info = env.step(action)
                later = self.remember(memory, info["labels"])
                following = self.explore(after, later)
                target = reward if terminated else reward + discount * q[after, later, following]
                q[state, memory, action] += self.alpha * (target - q[state, memory, action])
                state, memory, action, over = after, later, following, terminated or truncated

    def explore(self, state, memory):
        if self.problem.random.random() < self.epsilon:
            return self.problem.random.integers(self.problem.actions)
        return self.act(state, memory)

    def policy(self):
        return self

    def act(self, state, memory):
        return self.q[state, memory].argmax()

    def remember(self, memory, labels):
        later, _, _ = self.machine.step(memory, labels)
        return later
