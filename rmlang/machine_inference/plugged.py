"""Inference methods that users register, and what stands between one and a learner."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rmlang.diagnostics import error
from rmlang.faults import users_code
from rmlang.machine_inference.verdicts import Fit, Refutation
from rmlang.model.advice import Advice
from rmlang.model.alphabet import Alphabet, Letter
from rmlang.model.machine import RewardMachine
from rmlang.model.redaction import without_source_text
from rmlang.model.sample import ENDINGS, End, Sample
from rmlang.model.settings import OWN_INFERENCE
from rmlang.registry import Registry
lazy from rmlang.machine_inference.evidence.advice import Watch
lazy from rmlang.machine_inference.evidence.steps import step_count
lazy from rmlang.machine_inference.predictions import Predictions

type Episode = list[tuple[Letter, float, bool, bool]]

_RETRY_GROWTH = 1.2
"""A method whose machine did not fit is asked again when the sample has grown this much."""
_REVIEW_GROWTH = 3
"""Under noise, one whose machine does fit is too, for better means."""


@dataclass(frozen=True)
class Method:
    name: str
    function: Callable[..., object]

    def takes(self, keyword: str) -> bool:
        found = inspect.signature(self.function, annotation_format=Format.FORWARDREF).parameters
        return keyword in found or any(one.kind is one.VAR_KEYWORD for one in found.values())

    def refuse_unless_taken(self, **given: object) -> None:
        for keyword, value in given.items():
            if value and not self.takes(keyword):
                raise error(
                    f"the inference method `{self.name}` does not use `{keyword}`",
                    help=f"leave it out, or give the function a keyword `{keyword}`",
                )

    def __call__(self, episodes: list[Episode], **offered: Any) -> RewardMachine:
        whose = f"the inference method `{self.name}`"
        taken = {keyword: value for keyword, value in offered.items() if self.takes(keyword)}
        with users_code(whose):
            machine = self.function(episodes, **taken)
        return RewardMachine.checked(machine, f"{whose} returned")


METHODS: Registry[Method] = Registry("inference method", [OWN_INFERENCE])


class PluggedInference:
    """Stands in for `Inference`. The method is asked only when its last machine is refuted, and a
    machine that does not fit is used all the same: it is the best that the method has."""

    def __init__(
        self,
        method: Method,
        noise: float = 0,
        advice: Sequence[Advice] = (),
        max_states: int | None = None,
        prove: bool = False,
    ) -> None:
        method.refuse_unless_taken(max_states=max_states, prove=prove)
        self._method, self._noise = method, noise
        self._limits = {"max_states": max_states, "prove": prove}
        self._advice = list(advice)
        self._watches: list[Watch] = []
        self._alphabet: Alphabet | None = None
        self._episodes: list[Episode] = []
        self._answer = self._machine = RewardMachine.from_transitions({})
        self._asked_at = self._retry_at = self._misfits = 0

    def fit(self, sample: Sample, is_final: bool = False) -> Fit:
        if sample.alphabet != self._alphabet:
            self._alphabet = sample.alphabet
            self._watches = [Watch(one, sample.alphabet, self._noise) for one in self._advice]
            self._adopt(self._answer, sample)
        dropped, steps = self._drop_refuted(sample), step_count(sample)
        self._count_misfits(sample)
        is_stale = self._noise > 0 and steps > _REVIEW_GROWTH * self._asked_at
        is_refuted = self._misfits > 0 and steps >= self._retry_at
        if steps and (dropped or is_stale or is_refuted or not self._asked_at):
            advice = without_source_text(tuple(self._advice))
            answer = self._method(
                self._episodes_of(sample), noise=self._noise, advice=advice, **self._limits
            )
            self._adopt(answer, sample)
            self._count_misfits(sample)
            self._asked_at = steps
            self._retry_at = int(_RETRY_GROWTH * steps) if self._misfits else 0
        return Fit(self._machine, minimal=False, dropped=dropped, misfits=self._misfits)

    def _adopt(self, answer: RewardMachine, sample: Sample) -> None:
        self._answer, self._machine = answer, answer.over(sample.alphabet).as_table()
        self._predictions, self._misfits = Predictions(Fit(self._machine, False), self._noise), 0

    def _drop_refuted(self, sample: Sample) -> tuple[Refutation, ...]:
        found = {watch: refuted for watch in self._watches if (refuted := watch.read(sample))}
        self._watches = [watch for watch in self._watches if watch not in found]
        self._advice = [watch.advice for watch in self._watches]
        return tuple(found.values())

    def _count_misfits(self, sample: Sample) -> None:
        self._misfits += len(self._predictions.wrong_steps(sample))

    def _episodes_of(self, sample: Sample) -> list[Episode]:
        """The last one that was listed may have gone on since."""
        del self._episodes[-1:]
        for episode in range(len(self._episodes), len(sample)):
            span = sample.steps(episode)
            letters = sample.alphabet.trace(sample.letters[span].tolist())
            paid = zip(letters, sample.rewards[span].tolist(), strict=True)
            steps = [(letter, reward, False, False) for letter, reward in paid]
            steps[-1] = (*steps[-1][:2], *ENDINGS[End(sample.ends[episode])])
            self._episodes.append(steps)
        return list(map(list, self._episodes))
