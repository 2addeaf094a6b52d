"""The `active` learner: it chooses its own experiments, and shrinks its counterexamples."""

from collections.abc import Iterator

from rmlang.learning.algorithms.hidden import HIDDEN_SETTINGS, exact_unless_scored
from rmlang.learning.algorithms.model_based import ModelBased
from rmlang.learning.algorithms.registry import Given, algorithm
from rmlang.model.settings import standard
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.learning.exploration.activities import Activity
lazy from rmlang.learning.exploration.words import Word

_ATTEMPTS = 3
"""How often to try a word that the world keeps from being produced."""
_TESTING_SHARE = 6
"""About half of the steps, since chance seldom tries the words that are one change from a route."""


@algorithm(
    "active",
    standard(*HIDDEN_SETTINGS, "noise", "advice"),
    infers=True,
    implied=exact_unless_scored,
)
class Active(ModelBased):
    def __init__(self, loop: Loop, given: Given) -> None:
        super().__init__(loop, given)
        self._counterexample: Word = ()
        self._tested: set[Word] = set()
        self._tests: Iterator[Word] = iter(())

    def activities(self) -> dict[Activity, float]:
        shares = super().activities()
        if self.hypothesis.reward.any() and self.planner.options:
            shares[self.test] = _TESTING_SHARE
        return shares

    def on_counterexample(self) -> None:
        self._counterexample = self.latest_word()
        super().on_counterexample()

    def revise(self) -> bool:
        changed = super().revise()
        if changed:
            self._tests = iter(())
        return changed

    def update(self) -> None:
        if self._counterexample:
            self.planner.replan(self.hypothesis)
            self._shrink(self._counterexample)
        self._counterexample = ()
        super().update()

    def test(self, steps: int) -> None:
        """Try words near the ones that the hypothesis rewards."""
        sampler, words = self.word_sampler(), []
        for _ in range(min(1 + steps // 100, 100)):
            word = next((word for word in self._tests if word not in self._tested), None)
            if word is None:
                route = sampler.route()
                if route not in self._tested:
                    self._tests = sampler.neighbours(route)
                word = route if self.chance.random() < 0.5 else sampler.splice()
            self._tested.add(word)
            words.append(word)
        self.play(map(self.planner.spell, words), steps)

    def _shrink(self, word: Word) -> None:
        """Replay a counterexample with parts left out, so that inference gets a short one, and
        the near misses that show why each letter is needed."""
        size = len(word) - 1
        while size > 0:
            start = 0
            while start < len(word) - 1:
                shorter = word[:start] + word[min(start + size, len(word) - 1) :]
                if (shown := self._counterexample_from(shorter)) is None:
                    start += size
                else:
                    word = shown
            size = min(size // 2, len(word) - 1) if size != 3 else 1

    def _counterexample_from(self, word: Word) -> Word | None:
        """The word, or an even shorter one, if it refutes the hypothesis at its last letter."""
        for _ in range(_ATTEMPTS):
            refuted = self.attempt(word)
            produced = self.latest_word()
            if refuted and produced[-1:] == word[-1:]:
                return min(word, produced, key=len)
            remaining = iter(produced)
            if all(letter in remaining for letter in word):
                break
        return None
