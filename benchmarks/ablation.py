"""What each proposer of the inference search earns: the same samples, with each off in turn.

A sample is *solved* by a machine that fits it, obeys its advice, and has no more states than the
true one. Budgets count work, so only the times vary between runs. The families were chosen to tell
the proposers apart, not to be typical.
"""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Figure
from benchmarks.recordings import (
    ENDS,
    Episode,
    Table,
    alphabet_of,
    dense,
    sample_of,
    sequence,
    task,
    words,
)
from rmlang.machine_inference.infer import Inference
from rmlang.machine_inference.search.proposers import PROPOSERS
from rmlang.machine_inference.verdicts import Fit
from rmlang.model.advice import Advice
from rmlang.model.dfa import Dfa
from rmlang.model.sample import Sample

SEEDS = range(200, 210)
"""The search was tuned on seeds below 200."""
LETTERS = "abcde"
ALPHABET = alphabet_of(LETTERS)
EPISODES, LONGEST, GOALS = 200, 150, 12


class Case(NamedTuple):
    states: int
    """Of the true machine."""
    samples: Sequence[Sample]
    """One inference gets them in turn, so each must extend the one before."""
    advice: tuple[Advice, ...] = ()


class Outcome(NamedTuple):
    solved: bool
    seconds: float


type Family = Callable[[np.random.Generator], Case]


def recorded(
    machine: Callable[..., Table], states: int, count: int, batch: int | None = None
) -> Family:
    """Random episodes, all at once or a batch at a time."""

    def case(random: np.random.Generator) -> Case:
        episodes = _episodes(machine(states, len(LETTERS), random), count, random)
        sizes = [*range(batch, count, batch), count] if batch else [count]
        return Case(states, [sample_of(ALPHABET, episodes[:size]) for size in sizes])

    return case


def with_reset(random: np.random.Generator) -> Case:
    """A sequence of six goals, which the last letter starts again. So rewards are rare."""
    reset = len(LETTERS) - 1
    truth = sequence(random.integers(reset, size=6).tolist(), len(LETTERS))
    for row in truth.next:
        row[reset] = 0
    return Case(len(truth.next), [sample_of(ALPHABET, _episodes(truth, EPISODES, random))])


def advised(random: np.random.Generator) -> Case:
    """One episode that completes a sequence of goals, and advice that names them all."""
    goals = random.integers(len(LETTERS), size=GOALS).tolist()
    moves = np.repeat(np.arange(GOALS + 1, dtype=np.int32)[:, None], len(LETTERS), axis=1)
    moves[np.arange(GOALS), goals] += 1
    advice = Advice("order", Dfa(ALPHABET, moves, np.arange(GOALS + 1) == GOALS), "positive")
    episodes = _episodes(sequence(goals, len(LETTERS)), EPISODES, random)
    return Case(GOALS, [sample_of(ALPHABET, [next(one for one in episodes if one.end)])], (advice,))


def sparse_dfa(random: np.random.Generator) -> Case:
    """Short words of a large DFA, each with a last step that pays if it is accepted."""
    states, stop = 35, len(LETTERS) - 1
    truth = Table(
        [[*row, ENDS] for row in random.integers(states, size=(states, stop)).tolist()],
        [[0.0] * stop + [float(random.random() < 0.5)] for _ in range(states)],
    )
    episodes = [truth.run([*word, stop]) for word in words(3000, stop, 12, random)]
    return Case(states, [sample_of(ALPHABET, episodes)])


FAMILIES: dict[str, Family] = {
    "Dense": recorded(dense, 12, EPISODES),
    "Dense, few episodes": recorded(dense, 12, 20),
    "Task": recorded(task, 8, EPISODES),
    "Task, few episodes": recorded(task, 8, 40),
    "Task, growing": recorded(task, 6, EPISODES, batch=5),
    "Sequence with reset": with_reset,
    "Advised sequence": advised,
    "Large DFA": sparse_dfa,
}


def without(proposer: str | None) -> type[Inference]:
    class Ablated(Inference):
        proposers = frozendict({name: one for name, one in PROPOSERS.items() if name != proposer})

    return Ablated


def attempt(inference: type[Inference], case: Case) -> Outcome:
    started = time.process_time()
    learner, fit = inference(advice=case.advice), None
    for sample in case.samples:
        if not isinstance(fit := learner.fit(sample), Fit):
            break
    solved = (
        isinstance(fit, Fit)
        and fit.machine.live_states <= case.states
        and all(advice.name in fit.assumes for advice in case.advice)
    )
    return Outcome(solved, time.process_time() - started)


def measure() -> list[Figure]:
    for family in FAMILIES.values():  # Loads the kernels and the solver.
        attempt(Inference, family(np.random.default_rng(0)))
    cases = [
        [family(np.random.default_rng(seed)) for seed in SEEDS] for family in FAMILIES.values()
    ]
    print(f"Samples solved of {len(SEEDS)}, and processor seconds for all of them.\n")
    print(f"| Switched off | {' | '.join(FAMILIES)} |\n|---|{'---:|' * len(FAMILIES)}")
    solved = {}
    for proposer in (None, *PROPOSERS):
        row = [[attempt(without(proposer), case) for case in family] for family in cases]
        name = f"`{proposer}`" if proposer else "Nothing"
        print(f"| {name} | {' | '.join(map(_summary, row))} |", flush=True)
        solved[proposer] = np.array([[one.solved for one in family] for family in row])
    print()
    by_all = solved.pop(None)
    return [
        Figure(
            f"Samples lost and won without `{proposer}`",
            f"{np.sum(by_all & ~by_rest)} and {np.sum(by_rest & ~by_all)} of {by_all.size}",
        )
        for proposer, by_rest in solved.items()
    ]


def _episodes(truth: Table, count: int, random: np.random.Generator) -> list[Episode]:
    return [truth.run(word) for word in words(count, len(LETTERS), LONGEST, random)]


def _summary(outcomes: Sequence[Outcome]) -> str:
    solved, seconds = map(sum, zip(*outcomes, strict=True))
    return f"{solved} ({seconds:.1f} s)"
