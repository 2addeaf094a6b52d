"""What each rule's steps showed in the whole sample, and the machine that this makes."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from rmlang.machine_inference.evidence.steps import step_count, walk
from rmlang.machine_inference.guards.categories import Categories
from rmlang.machine_inference.guards.kernels import AFTER, NEED
from rmlang.machine_inference.guards.rules import Rules, bits_of
from rmlang.machine_inference.kernels import clash
from rmlang.model.alphabet import EMPTY, Alphabet, Letter
from rmlang.model.arrays import Bools, Floats, Offsets
from rmlang.model.machine import RewardMachine
from rmlang.model.reward import ZERO, Reward
from rmlang.model.sample import End, Sample

_RECURS, _SELDOM = 3, 0.1
"""Rewards that differ from their cell's commonest this often, and in this share of its steps, are
chance and not mistakes."""
_SUPPORT = 8
"""Steps for a rule, of which no few mistakes would give so many."""
_DISTINCT = 3.0
"""Means fewer standard errors apart than this are taken for one."""
_SHARE_ERROR, _LEAK = 0.05, 0.01
"""About how far off a true share is, and how much of a reward missed labels spread elsewhere."""
_OUTLIER = 5.0
"""Normal noise goes this many deviations off in one step of two million."""
_STRETCH, TOLERATED = 150, 0.15
"""A long episode counts as one for each so many steps. Beyond this share of them with a mistake,
the mistakes are not few."""


def stretches(sample: Sample) -> int:
    return int(np.ceil(np.diff(sample.offsets) / _STRETCH).sum())


class Cells:
    """Arrays are indexed by cell: a rule, or last of all the steps that match none."""

    def __init__(
        self,
        rules: Rules,
        sample: Sample,
        categories: Categories,
        noise: float | None,
        true_shares: Floats | None = None,
    ) -> None:
        """Where labels are unreliable, `true_shares` says how many of each cell's steps were its
        own, and not ones on which nothing happened."""
        self.rules, self._sample, self._noise = rules, sample, noise
        self._categories = categories
        self.table, count = rules.table(sample.alphabet), step_count(sample)
        first, visited = np.zeros(count, np.bool_), np.empty(count, np.int32)
        first[sample.offsets[:-1]] = True
        walk(self.table.next, 0, sample.letters.astype(np.int32), first, visited)
        self._cell = cell = self.table.cell.ravel()[visited]
        size, kinds = len(rules.rows) + 1, len(categories.means)
        pairs = cell * kinds + categories.of_step
        shown = np.bincount(pairs, None, size * kinds).reshape(size, kinds)
        self._counts, self._true_shares = shown.sum(axis=1), true_shares
        own = np.ones(size) if true_shares is None else true_shares
        mixed_in = np.outer((1 - own) * self._counts, shown[-1] / max(self._counts[-1], 1))
        usual = np.where(own > 0, (shown - mixed_in).argmax(axis=1), shown[-1].argmax())

        last = sample.offsets[1:] - 1
        ended, unobserved = (last[sample.ends == end] for end in (End.MACHINE, End.WORLD))
        endings = np.bincount(cell[ended], None, size)
        self.ends: Bools = (own > 0) & (
            2 * endings > own * (self._counts - np.bincount(cell[unobserved], None, size))
        )
        wrong = self.ends[cell]
        wrong[ended] ^= True
        wrong[unobserved] = False

        others = self._counts - shown.max(axis=1)
        # A rule that the score keeps only for what it seldom pays is no mistake either.
        is_usual = (usual == usual[-1]) & (np.arange(size) < size - 1) & self._stays() & ~self.ends
        are_many = others > TOLERATED * stretches(sample)
        by_chance = (others >= _RECURS) & ((others > _SELDOM * self._counts) | is_usual | are_many)
        by_chance |= (others > 0) & (by_chance & are_many).any()  # It is that kind of world.
        self.by_chance: Bools = by_chance & (noise is None and true_shares is None)
        """Whether it pays several exact values, as a Bernoulli reward does."""
        kept = self.by_chance[cell] | (categories.of_step == usual[cell])
        self.is_pure = not (wrong.any() or self.by_chance.any()) and bool(kept.all())
        """Whether each cell shows one category and one ending, however far its rewards spread."""
        self.is_noisy: Bools = self.by_chance | (categories.is_noisy[usual] & (self._counts > 0))
        self.means: Floats = categories.means[usual]
        self._deviations, self._low, self._high = (
            np.zeros(size),
            self.means.copy(),
            self.means.copy(),
        )
        if self.is_noisy.any():
            kept &= self._estimate(kept, categories.deviations[usual])
        self.means[self._counts == 0] = self.means[-1] if self._counts[-1] else 0.0
        self.unexplained = np.flatnonzero(wrong | ~kept)
        shares = np.bincount(cell[self.unexplained], None, size) / np.maximum(self._counts, 1)
        never_usual = np.bincount(usual, None, kinds) == 0
        recurs = (shown[:-1, never_usual] >= _RECURS).any()
        self.outvotes_mistakes = bool(shares.max() <= _SELDOM and not recurs)
        """Whether each unexplained step has many of its cell against it, and no reward that the
        machine lacks keeps coming on one rule."""

    @property
    def unexplained_episodes(self) -> Offsets:
        return np.unique(self._sample.offsets.searchsorted(self.unexplained, "right") - 1)

    @property
    def flawed_share(self) -> float:
        """Of the stretches, those with an unexplained step."""
        offsets = self._sample.offsets
        firsts = offsets[offsets.searchsorted(self.unexplained, "right") - 1]
        flawed = np.unique(self.unexplained - (self.unexplained - firsts) % _STRETCH)
        return len(flawed) / stretches(self._sample)

    @property
    def is_exact(self) -> bool:
        return self.is_pure and not len(self.unexplained)

    @property
    def is_well_supported(self) -> bool:
        """Whether each rule takes many steps, unlike one that memorises an episode."""
        return bool(self._counts[:-1].min(initial=_SUPPORT) >= _SUPPORT)

    def with_named_goals(self) -> Cells:
        """A rule that asks for no label, but only ever met one, asks for that. It takes the same
        steps, and no longer claims those that the sample lacks, such as steps without labels."""
        rows, labels = self.rules.rows.copy(), self.rules.labels
        masks = bits_of(self._sample.alphabet, labels)
        for index in np.flatnonzero((rows[:, NEED] == 0) & (rows[:, AFTER] == 0)):
            shared = int(np.bitwise_and.reduce(masks[self._sample.letters[self._cell == index]]))
            if shared > 0 and shared.bit_count() == 1:
                rows[index, NEED] = shared
        if np.array_equal(rows, self.rules.rows):
            return self
        rules = replace(self.rules, rows=rows)
        named = Cells(rules, self._sample, self._categories, self._noise, self._true_shares)
        # As a guard it ranks higher, and may take steps from another.
        return named if np.array_equal(named._cell, self._cell) else self

    def machine(self) -> RewardMachine:
        """Its alphabet has only the labels that matter."""
        used = self.rules.used_labels
        labels = [name for name in self._sample.alphabet.labels if name in used]
        alphabet, _ = self._sample.alphabet.seen_through(labels)
        rules = _Paying(self.rules, tuple(map(Reward.constant, self.means.tolist())), self.ends)
        met = RewardMachine.from_rules("learned", rules, alphabet := alphabet.extended([EMPTY]))
        final_last = sorted(met.rule_states, key=lambda state: state == -1)
        return RewardMachine.from_rules("learned", rules, alphabet, known=final_last)

    def tolerances(self) -> dict[float, tuple[float, float]]:
        """For each mean: the least and the greatest reward that would be no surprise."""
        found: dict[float, tuple[float, float]] = {}
        margins = np.where(self.by_chance, 0.0, _OUTLIER * self._deviations)
        lows = np.minimum(self._low, self.means - margins).tolist()
        highs = np.maximum(self._high, self.means + margins).tolist()
        for cell in np.flatnonzero(self.is_noisy).tolist():
            low, high = found.get(self.means[cell], (math.inf, -math.inf))
            found[float(self.means[cell])] = min(low, lows[cell]), max(high, highs[cell])
        return found

    def _stays(self) -> Bools:
        moves = self.table.next != np.arange(len(self.table.next))[:, None]
        stays: Bools = np.bincount(self.table.cell[moves], None, len(self.rules.rows) + 1) == 0
        return stays

    def _estimate(self, kept: Bools, pooled_deviations: Floats) -> Bools:
        """The noisy cells' means. Returns which steps lie within the noise."""
        rewards, size = self._sample.rewards, len(self.means)
        cell, paid = self._cell[kept], rewards[kept]
        counts = np.maximum(np.bincount(cell, None, size), 1)
        means = np.bincount(cell, paid, size) / counts
        squares = np.bincount(cell, (paid - means[cell]) ** 2, size)
        shared = math.sqrt(squares.sum() / max((counts - 1)[self.is_noisy].sum(), 1))
        # A few rewards say little of their own deviation, so the others' counts for some more.
        prior = shared or pooled_deviations
        self._deviations = np.sqrt((squares + 4 * prior**2) / (counts + 3)) * self.is_noisy
        self._errors = self._deviations / np.sqrt(counts)
        self._low, self._high = means.copy(), means.copy()
        np.minimum.at(self._low, cell, paid)
        np.maximum.at(self._high, cell, paid)
        if (own := self._true_shares) is not None:
            means = means[-1] + np.divide(means - means[-1], own, out=np.zeros(size), where=own > 0)
            self._errors = np.hypot(self._errors, _SHARE_ERROR * (means - means[-1]))
            self._errors = np.hypot(self._errors, _LEAK * np.abs(means - means[-1]).max())
        self.means = np.where(self.is_noisy, self._pooled(means), self.means)
        if self._noise is None:
            return np.ones(len(rewards), np.bool_)
        is_wide = self.is_noisy & clash(self._low, self._high, 0, self._noise)
        within: Bools = np.abs(rewards - means[self._cell]) <= self._noise / 2
        within |= ~is_wide[self._cell]
        return within

    def _pooled(self, means: Floats) -> Floats:
        """Cells that pay alike share a mean, which is rounded to the digits that are known."""
        groups: list[list[int]] = [[one] for one in np.argsort(means) if self.is_noisy[one]]
        weights = 1 / np.maximum(self._errors, 1e-150) ** 2

        def estimate(group: list[int]) -> tuple[float, float]:
            mean = np.average(means[group], weights=weights[group])
            return float(mean), float(weights[group].sum() ** -0.5)

        def apart(place: int) -> float:
            (one, error), (other, more) = map(estimate, groups[place : place + 2])
            return abs(other - one) / math.hypot(error, more)

        while (
            len(groups) > 1 and apart(place := min(range(len(groups) - 1), key=apart)) < _DISTINCT
        ):
            groups[place : place + 2] = [groups[place] + groups[place + 1]]
        pooled = means.copy()
        for group in groups:
            mean, error = estimate(group)
            is_zero = abs(mean) < _DISTINCT * error and not self.by_chance[group].any()
            is_zero &= bool(self._low[group].min() < 0 < self._high[group].max())
            digits = min(-math.floor(math.log10(error)), 300)
            pooled[group] = 0.0 if is_zero else round(mean, max(digits, 1 - _magnitude(mean))) + 0.0
        return pooled


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value else 0


@dataclass(eq=False)
class _Paying:
    """The rules with their outcomes, for any letter. A state is a row of their table."""

    rules: Rules
    rewards: tuple[Reward, ...]
    ends: Bools
    start: int = 0
    _columns: dict[Letter, list[tuple[int, Reward]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.labels = tuple(sorted(self.rules.used_labels))
        self._names = {-1: "done"}

    def step(self, state: int, letter: Letter, /) -> tuple[int, Reward]:
        if state < 0:
            return state, ZERO
        if letter not in self._columns:
            following, cells = self.rules.table(Alphabet(self.labels, (letter,)))
            targets = np.where(self.ends[cells], -1, following).ravel().tolist()
            paid = [self.rewards[cell] for cell in cells.ravel()]
            self._columns[letter] = list(zip(targets, paid, strict=True))
        return self._columns[letter][state]

    def is_final(self, state: int, /) -> bool:
        return state < 0

    def name_of(self, state: int, /) -> str:
        """In the order in which a table meets them."""
        return self._names.setdefault(state, f"u{len(self._names) - 1}")
