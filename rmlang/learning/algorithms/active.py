"""The `active` learner: it chooses its own experiments, and shrinks its counterexamples."""

from collections.abc import Iterator

from rmlang.learning.algorithms.hidden import HIDDEN_SETTINGS, exact_unless_scored
from rmlang.learning.algorithms.model_based import ModelBased
from rmlang.learning.algorithms.registry import Given, algorithm
from rmlang.model.settings import standard
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.learning.exploration.activities import Activity
lazy from rmlang.learning.exploration.words import Word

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
        self._tested: set[Word] = set()
        self._tests: Iterator[Word] = iter(())

    def activities(self) -> dict[Activity, float]:
        shares = super().activities()
        if self.hypothesis.reward.any() and self.planner.options:
            shares[self.test] = _TESTING_SHARE
        return shares

    def is_worth_shrinking(self, word: Word) -> bool:
        return True

    def revise(self) -> bool:
        changed = super().revise()
        if changed:
            self._tests = iter(())
        return changed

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
