"""`rmlang.infer` on random episodes, beside aalpy's state merging and dfa-identify's SAT.

The search was tuned on generator seeds below 200. These are others.
"""

import statistics
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from aalpy.learning_algs import run_GSM
from dfa_identify import find_dfa

import rmlang
from benchmarks.harness import Figure, within
from benchmarks.recordings import Episode, Table, alphabet_of, dense, task, words
from rmlang.model.sample import End

SIZES = (4, 6, 8, 10, 12)
SEEDS = range(200, 210)
LETTERS = "abcde"
EPISODES, LONGEST, FRESH = 200, 150, 1000
SMALL = {"count": 30, "longest": 12}
"""A sample that dfa-identify can finish."""
LIMIT = 20
"""Seconds, for each peer on each sample."""


class Model(NamedTuple):
    states: int
    predicts: Callable[[Episode], bool]


class Outcome(NamedTuple):
    seconds: float
    states: int
    errors: int


Learner = Callable[[Sequence[Episode]], Callable[[], Model]]
"""Puts episodes in a tool's own form, and returns the call that is timed."""


def ours(episodes: Sequence[Episode]) -> Callable[[], Model]:
    steps = [
        [
            (LETTERS[letter], *output)
            for letter, output in zip(one.letters, _outputs(one), strict=True)
        ]
        for one in episodes
    ]

    def learn() -> Model:
        table = Table.of(rmlang.infer(steps).machine.over(alphabet_of(LETTERS)))
        return Model(len(table.next), lambda one: table.run(one.letters) == one)

    return learn


def aalpy(episodes: Sequence[Episode]) -> Callable[[], Model]:
    warnings.filterwarnings("ignore", "Automaton is not input-complete")
    traces = [list(zip(one.letters, _outputs(one), strict=True)) for one in episodes]

    def learn() -> Model:
        mealy = run_GSM(traces, output_behavior="mealy", transition_behavior="deterministic")

        def predicts(episode: Episode) -> bool:
            state = mealy.initial_state
            for letter, output in zip(episode.letters, _outputs(episode), strict=True):
                if state.output_fun.get(letter) != output:
                    return False
                state = state.transitions[letter]
            return True

        return Model(len(mealy.states), predicts)

    return learn


def dfa_identify(episodes: Sequence[Episode]) -> Callable[[], Model]:
    """It learns only languages, so it gets the easier task of telling whether a step pays."""
    prefixes = {
        tuple(one.letters[: step + 1]): reward > 0
        for one in episodes
        for step, reward in enumerate(one.rewards)
    }
    paid, unpaid = ([word for word in prefixes if prefixes[word] == side] for side in (True, False))

    def learn() -> Model:
        dfa = find_dfa(paid, unpaid, alphabet=frozenset(range(len(LETTERS))))
        return Model(len(dfa.states()), lambda one: dfa.label(one.letters) == (one.rewards[-1] > 0))

    return learn


def measure() -> list[Figure]:
    # Loads the kernels and the solver, as the peers' imports are not timed either.
    for family, states in [(dense, 12), (task, 10), (task, 12)]:
        ours(_record(family, states, 20)[0])()
    return [
        figure
        for family in (dense, task)
        for figure in (*_beside_aalpy(family), *_beside_sat(family), _scaling(family))
    ]


def _beside_aalpy(family: Callable[..., Table]) -> Iterator[Figure]:
    samples = (_record(family, states, seed) for seed in SEEDS for states in SIZES)
    pairs = [(_limited(ours, *sample), _limited(aalpy, *sample)) for sample in samples]
    own, merged = zip(*pairs, strict=True)
    what = f"{family.__name__} machines: 99% of fresh episodes predicted within 10 s"
    yield Figure(what, _summary(own), "all", all(map(_is_good, own)))
    yield Figure("The same for aalpy", _summary(merged))
    beside = [(one, peer) for one, peer in pairs if peer]
    no_worse = sum(
        bool(one and one.states <= peer.states and one.errors <= peer.errors)
        for one, peer in beside
    )
    measured = f"{no_worse} of the {len(beside)} that it finished"
    yield Figure(
        "No more states or errors than aalpy", measured, "all", no_worse == len(beside) > 0
    )


def _beside_sat(family: Callable[..., Table]) -> Iterator[Figure]:
    smallest = [_limited(dfa_identify, *_record(family, SIZES[0], seed)) for seed in SEEDS[:3]]
    measured = f"finished {sum(map(bool, smallest))} of 3 in {LIMIT} s"
    yield Figure(f"dfa-identify on the samples of {SIZES[0]} states", measured)
    samples = (_record(family, SIZES[0], seed, **SMALL) for seed in SEEDS)
    pairs = [(_limited(ours, *sample), _limited(dfa_identify, *sample)) for sample in samples]
    ratios = [peer.seconds / one.seconds if one else 0 for one, peer in pairs if peer]
    ratio = statistics.median(ratios)
    yield Figure(
        "Faster than dfa-identify, on {count} episodes of up to {longest} steps".format(**SMALL),
        f"{ratio:.0f} times (least {min(ratios):.1f}), on the {len(ratios)} that it finished",
        "10 times",
        min(ratios) >= 10,
    )


def _is_good(outcome: Outcome | None) -> bool:
    return bool(outcome and outcome.errors <= FRESH / 100 and outcome.seconds <= 10)


def _summary(outcomes: Sequence[Outcome | None]) -> str:
    seconds = [one.seconds for one in outcomes if one]
    return (
        f"{sum(map(_is_good, outcomes))} of {len(outcomes)}"
        f" (median {statistics.median(seconds):.2f} s, longest {max(seconds):.1f} s)"
    )


def _scaling(family: Callable[..., Table]) -> Figure:
    few, many = (
        sum(_timed(ours(_record(family, 8, seed, count)[0]))[1] for seed in SEEDS)
        for count in (EPISODES, 10 * EPISODES)
    )
    what = "Time for ten times the episodes"
    return Figure(what, f"{many / few:.1f} times", "10 times", many <= 10 * few)


def _record(
    family: Callable[..., Table],
    states: int,
    seed: int,
    count: int = EPISODES,
    longest: int = LONGEST,
) -> tuple[list[Episode], list[Episode]]:
    random = np.random.default_rng([seed, states])
    table = family(states, len(LETTERS), random)
    episodes = [table.run(word) for word in words(count + FRESH, len(LETTERS), longest, random)]
    return episodes[:count], episodes[count:]


def _outputs(episode: Episode) -> list[tuple[float, bool]]:
    last = len(episode.rewards) - 1 if episode.end == End.MACHINE else None
    return [(reward, step == last) for step, reward in enumerate(episode.rewards)]


def _timed(learn: Callable[[], Model]) -> tuple[Model, float]:
    started = time.process_time()
    return learn(), time.process_time() - started


def _limited(learner: Learner, episodes: list[Episode], fresh: list[Episode]) -> Outcome | None:
    """None if the learner ran out of time, or gave up."""
    learn = learner(episodes)

    def work() -> Outcome | None:
        try:
            model, seconds = _timed(learn)
        except rmlang.RmlangError:
            return None
        return Outcome(seconds, model.states, sum(not model.predicts(e) for e in fresh))

    return within(LIMIT, work)
