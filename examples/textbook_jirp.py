"""JIRP at its simplest: QRM on a hypothesis, which each counterexample replaces.

rmlang run textbook_jirp.rm --plugin textbook_jirp.py
"""

import math

import numpy as np

import rmlang


@rmlang.algorithm("textbook_jirp")
class Jirp:
    def __init__(
        self,
        problem: rmlang.Problem,
        epsilon: float = 0.3,
        initial: float = 10.0,
        inference: str = "default",
    ):
        self.problem, self.epsilon, self.initial = problem, epsilon, initial
        self.inference, self.counterexamples = inference, []
        self.start_afresh(rmlang.RewardMachine.from_transitions({}))

    def start_afresh(self, hypothesis):
        shape = self.problem.states, len(hypothesis.states), self.problem.actions
        self.hypothesis = hypothesis
        self.q, self.visits = np.full(shape, self.initial), np.zeros(shape[::2])

    def train(self, env):
        while True:
            episode, is_counterexample = self.qrm_episode(env)
            if is_counterexample:
                self.counterexamples.append(episode)
                self.start_afresh(rmlang.infer(self.counterexamples, method=self.inference).machine)

    def qrm_episode(self, env):
        (state, _), memory, random = env.reset(), 0, self.problem.random
        episode, is_counterexample = [], False
        while True:
            explores = random.random() < self.epsilon
            action = random.integers(self.problem.actions) if explores else self.act(state, memory)
            after, reward, terminated, truncated, info = env.step(action)
            labels, world_ended = info["labels"], info["world_ended"]
            self.learn(state, action, after, labels, world_ended)
            episode.append((labels, reward, terminated, truncated or world_ended))
            memory, predicted, ends = self.hypothesis.step(memory, labels)
            is_counterexample |= not math.isclose(predicted, reward)
            is_counterexample |= ends != terminated and not world_ended
            if terminated or truncated:
                return episode, is_counterexample
            state = after

    def learn(self, state, action, after, labels, world_ended):
        """Every state of the hypothesis learns from the step."""
        self.visits[state, action] += 1
        rate = self.visits[state, action] ** -0.6
        for memory in range(len(self.hypothesis.states)):
            later, reward, ends = self.hypothesis.step(memory, labels)
            future = (
                0 if ends or world_ended else self.problem.discount * self.q[after, later].max()
            )
            self.q[state, memory, action] += rate * (
                reward + future - self.q[state, memory, action]
            )

    def policy(self):
        return self

    def act(self, state, memory):
        return self.q[state, memory].argmax()

    def remember(self, memory, labels):
        return self.hypothesis.step(memory, labels)[0]

    def learned(self):
        return self.hypothesis
