"""Exact inference on the labels that seem to matter, as one more proposer of rules."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from rmlang.machine_inference.evidence.prefix_tree import WHOLE, PrefixTree
from rmlang.machine_inference.explain import conflict_at
from rmlang.machine_inference.guards.categories import Categories
from rmlang.machine_inference.guards.rules import Rules
from rmlang.machine_inference.infer import Inference
from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp
from rmlang.model.advice import Advice
from rmlang.model.alphabet import Alphabet
from rmlang.model.languages import Language
from rmlang.model.machine import RewardMachine
from rmlang.model.payoffs import Payoffs
from rmlang.model.sample import Sample

OTHERS_IDLE = "the labels that it does not read make no difference"


class ProjectedInference:
    """It keeps its trees and its proofs for as long as the labels and the advice stay the same."""

    def __init__(self, noise: float | None, max_states: int) -> None:
        self.noise, self.max_states = noise, max_states
        self._tree = PrefixTree(WHOLE, noise or 0.0)
        self._kept: dict[object, Inference] = {}

    def conflict(self, sample: Sample) -> Conflict | None:
        """Two episodes that no machine explains, at no cost of a search."""
        self._tree.read(sample)
        step = self._tree.clash
        return None if step is None else conflict_at(sample, step, self.noise or 0.0)

    def fit(
        self,
        sample: Sample,
        categories: Categories,
        labels: Collection[str],
        advice: Sequence[Advice],
        start: Rules | None,
        effort: float,
        persists: bool,
    ) -> Fit | Conflict | GaveUp:
        """Noise of unknown size is taken out first: each reward becomes its category's mean."""
        read = {*labels, *(name for one in advice for name in _labels_of(one))}
        kept = tuple(name for name in sample.alphabet.labels if name in read)
        if is_projected := len(kept) < len(sample.alphabet.labels):
            alphabet, places = sample.alphabet.seen_through(kept)
            letters = np.array(places, np.int32)[sample.letters]
            sample = replace(sample, alphabet=alphabet, letters=letters)
        if self.noise is None and categories.is_noisy.any():
            sample = replace(sample, rewards=categories.means[categories.of_step])
            self._kept.clear()
        key = kept if is_projected else None, tuple(advice), effort
        if key not in self._kept:
            self._kept = {one: own for one, own in self._kept.items() if one[0] is None}  # type: ignore[index]
            noise = self.noise or 0.0
            self._kept[key] = Inference(noise, advice, self.max_states, effort=effort)
        inference, table = self._kept[key], start.table(sample.alphabet).next if start else None
        verdict = inference.fit(sample, start=table, persists=persists)
        if not isinstance(verdict, Fit):
            del self._kept[key]
            return verdict
        if is_projected and verdict.machine.live_states > 1:
            return replace(verdict, assumes=(*verdict.assumes, OTHERS_IDLE))
        return verdict


def rules_of(
    machine: RewardMachine, categories: Categories, labels: tuple[str, ...]
) -> Rules | None:
    """None if they would be too many."""
    if not set(machine.alphabet.labels) <= set(labels):
        return None
    table = Payoffs.of(machine)
    kind = np.abs(table.reward[..., None] - categories.means).argmin(axis=2)
    usual = np.bincount(categories.of_step).argmax()
    outcomes = 2 * np.where(kind == usual, 0, kind + 1) + (table.carry == 0)
    alphabet = Alphabet(labels, machine.alphabet.letters)
    return Rules.of_table(table.next, outcomes.astype(np.int32), alphabet, labels)


def _labels_of(advice: Advice) -> Sequence[str]:
    rules = advice.dfa.rules
    return rules.labels if isinstance(rules, Language) else advice.dfa.labels
