"""Words worth trying: sequences of letter numbers, for the planner to produce in the world."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from rmlang.model.advice import Advice
from rmlang.model.alphabet import Alphabet
from rmlang.model.payoffs import Payoffs
from rmlang.model.witness import shortest

Word: TypeAlias = tuple[int, ...]

_UNPROMISING = 0.05
"""The weight of a letter that is expected to end the episode, beside 1 for any other."""


class Wordsmith:
    """Makes words from `letters`, the ones that can be produced, to probe a hypothesis."""

    def __init__(self, hypothesis: Payoffs, letters: Sequence[int], chance: random.Random) -> None:
        self._hypothesis, self._letters, self._chance = hypothesis, letters, chance
        self._next: list[list[int]] = hypothesis.next.tolist()
        self._final: list[list[bool]] = (hypothesis.carry == 0).tolist()

    def tour(self, length: int) -> Word:
        """Random letters, but seldom one that would end the episode."""
        word: list[int] = []
        state, uniform, letters = 0, self._chance.random, self._letters
        while len(word) < length:
            letter = letters[int(uniform() * len(letters))]
            if not self._final[state][letter] or uniform() < _UNPROMISING * 4 / length:
                word.append(letter)
                state = self._next[state][letter]
        return tuple(word)

    def route(self) -> Word:
        """A random path along the transitions that do something, most often to a reward."""
        reward = self._hypothesis.reward
        usual = np.median(reward, axis=1)
        word: list[int] = []
        state = 0
        for _ in range(2 * len(reward) + 1):
            weights = [
                _UNPROMISING
                if self._final[state][letter] and reward[state, letter] <= max(usual[state], 0)
                else float(
                    self._next[state][letter] != state or reward[state, letter] != usual[state]
                )
                for letter in self._letters
            ]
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
        head, tail, chance = self.route(), self.route(), self._chance
        middle = chance.choices(self._letters, k=chance.randrange(4))
        return (
            *head[: chance.randrange(len(head) + 1)],
            *middle,
            *tail[chance.randrange(len(tail) + 1) :],
        )

    def advised(self, advice: Sequence[Advice], alphabet: Alphabet, length: int) -> Word:
        """Random letters, drawn toward the traces that every advice accepts."""
        dfas = [one.dfa.over(alphabet) for one in advice]
        tables = [dfa.next.tolist() for dfa in dfas]

        def successors(node: tuple[int, ...]) -> Iterator[tuple[int, tuple[int, ...]]]:
            for letter in self._chance.sample(self._letters, len(self._letters)):
                yield (
                    letter,
                    tuple(table[at][letter] for table, at in zip(tables, node, strict=True)),
                )

        def accepted(node: tuple[int, ...]) -> bool:
            return all(dfa.accepting[at] for dfa, at in zip(dfas, node, strict=True))

        word: list[int] = []
        node = (0,) * len(dfas)
        while len(word) < length:
            path = shortest([node], successors, accepted)
            if path is None:
                break
            for letter in [*path, *self.tour(self._chance.randrange(3))]:
                node = dict(successors(node))[letter]
                word.append(letter)
        return tuple(word)

    def defying(self, advice: Advice, alphabet: Alphabet) -> Word | None:
        """A shortest word at whose end the hypothesis pays what the advice rules out."""
        dfa, covered = advice.dfa.over(alphabet), advice.covers(self._hypothesis.reward)

        def successors(
            node: tuple[int, int] | None,
        ) -> Iterator[tuple[int, tuple[int, int] | None]]:
            assert node is not None
            state, at = node
            for letter in self._chance.sample(self._letters, len(self._letters)):
                if covered[state, letter] and not dfa.accepting[dfa.next[at, letter]]:
                    yield letter, None
                elif not self._final[state][letter]:
                    yield letter, (self._next[state][letter], int(dfa.next[at, letter]))

        word = shortest([(0, 0)], successors, lambda node: node is None)
        return None if word is None else tuple(word)
