"""Words worth trying: sequences of letter numbers, for the planner to produce in the world."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from rmlang.model.advice import Advice
from rmlang.model.dfa import Dfa
from rmlang.model.payoffs import Payoffs
from rmlang.model.witness import shortest

type Word = tuple[int, ...]

_UNPROMISING = 0.05
"""The weight of a letter that is expected to end the episode for no gain, beside 1 for others."""
_DEFIED = (-1, -1)


class WordSampler:
    """Makes words from `letters`, the ones that can be produced, to probe a hypothesis."""

    def __init__(self, hypothesis: Payoffs, letters: Sequence[int], chance: random.Random) -> None:
        self._hypothesis, self._letters, self._chance = hypothesis, letters, chance
        final, reward = hypothesis.carry == 0, hypothesis.reward
        usual = np.median(reward, axis=1, keepdims=True)
        matters = (hypothesis.next != np.arange(len(hypothesis))[:, None]) | (reward != usual)
        self._next: list[list[int]] = hypothesis.next.tolist()
        self._final: list[list[bool]] = final.tolist()
        self._weight: list[list[float]] = np.where(
            final & (reward <= np.maximum(usual, 0)), _UNPROMISING, matters | final
        ).tolist()
        """How much a route wants each transition."""

    def tour(self, length: int) -> Word:
        """Random letters. The longer the tour, the less likely is one that would end it early."""
        word: list[int] = []
        state, uniform, letters = 0, self._chance.random, self._letters
        while len(word) < length:
            letter = letters[int(uniform() * len(letters))]
            if self._final[state][letter] and uniform() * length > 4 * self._weight[state][letter]:
                continue
            word.append(letter)
            if self._final[state][letter]:
                break
            state = self._next[state][letter]
        return tuple(word)

    def route(self) -> Word:
        """A random path along the transitions that do something, most often to a reward."""
        word: list[int] = []
        state = 0
        for _ in range(2 * len(self._next) + 1):
            weights = [self._weight[state][letter] for letter in self._letters]
            if not any(weights):
                break
            word += self._chance.choices(self._letters, weights)
            if self._final[state][word[-1]]:
                break
            state = self._next[state][word[-1]]
        return tuple(word)

    def neighbours(self, word: Word) -> Iterator[Word]:
        """Every word one change away. Those that could be shortcuts come first."""
        places = range(len(word))
        cuts = [word[:at] + word[at + 1 :] for at in places]
        swaps = [(*word[:at], word[at + 1], word[at], *word[at + 2 :]) for at in places[:-1]]
        others = [(*word[:at], new, *word[at + 1 :]) for at in places for new in self._letters]
        extras = [(*word[:at], new, *word[at:]) for at in places for new in self._letters]
        for kind in (cuts + swaps, others, extras):
            self._chance.shuffle(kind)
            yield from kind

    def splice(self) -> Word:
        """The start of one route, a few random letters, and the end of another."""
        head, tail, pick = self.route(), self.route(), self._chance.randrange
        middle = self._chance.choices(self._letters, k=pick(4))
        return (*head[: pick(len(head) + 1)], *middle, *tail[pick(len(tail) + 1) :])

    def advised(self, dfa: Dfa, length: int) -> Word:
        """Shortest ways to a trace that the advice accepts, with a few random letters between."""

        def successors(state: int) -> Iterator[tuple[int, int]]:
            letters = self._shuffled()
            return zip(letters, dfa.next[state, letters].tolist(), strict=True)

        word: list[int] = []
        state = 0
        while len(word) < length and (way := shortest([state], successors, dfa.accepting.item)):
            for letter in (*way, *self.tour(self._chance.randrange(3))):
                word.append(letter)
                state = int(dfa.next[state, letter])
        return tuple(word)

    def defying(self, advice: Advice) -> Word:
        """A shortest word at whose end the hypothesis pays what the advice rules out, if any."""
        dfa, covered = advice.dfa, advice.covers(self._hypothesis.reward)

        def successors(node: tuple[int, int]) -> Iterator[tuple[int, tuple[int, int]]]:
            state, belief = node
            for letter in self._shuffled():
                following = int(dfa.next[belief, letter])
                if covered[state, letter] and not dfa.accepting[following]:
                    yield letter, _DEFIED
                elif not self._final[state][letter]:
                    yield letter, (self._next[state][letter], following)

        return tuple(shortest([(0, 0)], successors, lambda node: node == _DEFIED) or ())

    def _shuffled(self) -> list[int]:
        return self._chance.sample(self._letters, len(self._letters))
