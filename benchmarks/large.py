"""`rmlang.infer` on many short words of a large random DFA, beside aalpy's EDSM.

The search was tuned on generator seeds below 100. These are others.
"""

import statistics
import time
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from aalpy.learning_algs import run_EDSM

import rmlang
from benchmarks.harness import Figure

FIRST_SEED = 100
LONGEST, FRESH = 12, 2000
LETTERS = "abcdefgh"
STOP = "stop"

type Words = Sequence[tuple[str, bool]]
"""Each with whether the DFA accepts it."""


class Family(NamedTuple):
    states: int
    words: int
    letters: int = 4


FAMILIES = {
    Family(50, 4000): 10,
    Family(50, 8000): 3,
    Family(50, 4000, 2): 3,
    Family(20, 1500): 10,
    Family(35, 3000): 5,
    Family(35, 4000, 6): 3,
    Family(60, 6000): 3,
}
"""How many samples of each. aalpy takes up to a minute on one."""


class Outcome(NamedTuple):
    seconds: float
    states: int | None
    """None if the learner gave up."""
    errors: int


class Row(NamedTuple):
    family: Family
    pairs: Sequence[tuple[Outcome, Outcome]]
    """Ours is side 0, and aalpy's is side 1."""

    @property
    def least_gain(self) -> float:
        return min(peer.seconds / own.seconds for own, peer in self.pairs)

    def seconds(self, side: int) -> float:
        return statistics.median(pair[side].seconds for pair in self.pairs)

    def small(self, side: int) -> int:
        sizes = (pair[side].states for pair in self.pairs)
        return sum(size is not None and size <= self.family.states for size in sizes)

    def errors(self, side: int) -> int:
        return sum(pair[side].errors for pair in self.pairs)

    def __str__(self) -> str:
        more = [own.errors - peer.errors for own, peer in self.pairs]
        cells = (
            *(f"{count:,}" for count in (*self.family, len(self.pairs))),
            f"{self.seconds(0):.2f}, {self.seconds(1):.1f}",
            f"{self.least_gain:.0f} times",
            f"{self.small(0)}, {self.small(1)}",
            f"{self.errors(0)}, {self.errors(1)}",
            f"{sum(one < 0 for one in more)}, {sum(one > 0 for one in more)}",
        )
        return f"| {' | '.join(cells)} |"


def labelled(family: Family, seed: int) -> tuple[Words, Words]:
    """Words to learn from, and fresh ones. Edges, accepting states and lengths are uniform."""
    random = np.random.default_rng([seed, *family])
    moves = random.integers(family.states, size=(family.states, family.letters)).tolist()
    accepts = (random.random(family.states) < 0.5).tolist()
    words = []
    for length in random.integers(1, LONGEST + 1, family.words + FRESH):
        state, word = 0, random.integers(family.letters, size=length).tolist()
        for letter in word:
            state = moves[state][letter]
        words.append(("".join(LETTERS[letter] for letter in word), accepts[state]))
    return words[: family.words], words[family.words :]


def ours(words: Words, fresh: Words) -> Outcome:
    """An episode is a word, and a last step that pays 1 if the word is accepted."""
    episodes = [
        [*(({letter}, 0, False) for letter in word), ({STOP}, int(accepted), True)]
        for word, accepted in words
    ]
    started = time.process_time()
    try:
        learned = rmlang.infer(episodes)
    except rmlang.RmlangError:
        return Outcome(time.process_time() - started, None, len(fresh))
    seconds, machine, errors = time.process_time() - started, learned.machine, 0
    for word, accepted in fresh:
        state = 0
        for letter in word:
            state, _, _ = machine.step(state, letter)
        errors += machine.step(state, STOP)[1] != accepted
    return Outcome(seconds, learned.states, errors)


def aalpy(words: Words, fresh: Words) -> Outcome:
    data = [(tuple(word), accepted) for word, accepted in words]
    started = time.process_time()
    dfa = run_EDSM(data, "dfa", input_completeness="self_loop", print_info=False)
    seconds, errors = time.process_time() - started, 0
    for word, accepted in fresh:
        state = dfa.initial_state
        for letter in word:
            state = state.transitions[letter]
        errors += bool(state.is_accepting) != accepted
    return Outcome(seconds, len(dfa.states), errors)


def measure() -> list[Figure]:
    warnings.filterwarnings("ignore", "Automaton (is not input-complete|has unknown outputs)")
    ours(*labelled(Family(20, 1500), 0))  # Loads the kernels, as aalpy's import is not timed.
    print(
        "| States | Words | Letters | Samples | Median seconds | Least gain | No extra states"
        f" | Errors in all, on {FRESH:,} words a sample | Samples with fewer, more errors |"
        f"\n|{'---:|' * 9}"
    )
    rows = []
    for family, count in FAMILIES.items():
        samples = (labelled(family, seed) for seed in range(FIRST_SEED, FIRST_SEED + count))
        rows.append(Row(family, [(ours(*sample), aalpy(*sample)) for sample in samples]))
        print(rows[-1], flush=True)
    print("\nPairs of figures are rmlang's, then aalpy's.\n")
    small, total = sum(row.small(0) for row in rows), sum(FAMILIES.values())
    gain = min(row.least_gain for row in rows)
    no_worse = sum(row.errors(0) <= row.errors(1) for row in rows)
    return [
        Figure("No more states than the true DFA", f"{small} of {total}", "all", small == total),
        Figure("Faster than aalpy, on any one sample", f"{gain:.1f} times", "2 times", gain >= 2),
        Figure(
            "No more errors than aalpy",
            f"{no_worse} of {len(rows)} families",
            "all",
            no_worse == len(rows),
        ),
    ]
