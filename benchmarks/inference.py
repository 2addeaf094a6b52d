"""`rmlang.infer` on random episodes, beside aalpy's state merging and dfa-identify's SAT.

The search was tuned on generator seeds below 200. These are others.
"""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import NamedTuple

import numpy as np

import rmlang
from benchmarks.harness import Figure, show
from benchmarks.recordings import Episode, Table, dense, task, words
from rmlang.model.sample import End

SIZES = (4, 6, 8, 10, 12)
SEEDS = (200, 201, 202)
LETTERS = "abcde"
EPISODES, LONGEST, FRESH = 200, 150, 1000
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
        table = Table.of(rmlang.infer(steps).machine)
        return Model(len(table.next), lambda one: table.run(one.letters) == one)

    return learn


def aalpy(episodes: Sequence[Episode]) -> Callable[[], Model]:
    from aalpy.learning_algs import run_GSM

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
    from dfa_identify import find_dfa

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
    ours(_record(dense, 12, 0)[0])()
    figures = []
    for family in (dense, task):
        results: dict[Learner, list[Outcome | None]] = {ours: [], aalpy: [], dfa_identify: []}
        for seed in SEEDS:
            out_of_time: set[Learner] = set()
            for states in SIZES:
                episodes, fresh = _record(family, states, seed)
                for learner, outcomes in results.items():
                    skipped = learner in out_of_time
                    outcomes.append(None if skipped else _limited(learner, episodes, fresh))
                    if outcomes[-1] is None and learner is dfa_identify:
                        out_of_time.add(learner)
        figures += _compare(family.__name__, *results.values())
        figures.append(_scaling(family))
    return figures


def _compare(name: str, *columns: list[Outcome | None]) -> list[Figure]:
    own, merged, solved = columns
    done = [one for one in own if one]
    good = sum(one.errors <= FRESH / 100 and one.seconds <= 10 for one in done)
    seconds = [one.seconds for one in done]
    beside = [(one, peer) for one, peer in zip(own, merged, strict=True) if peer]
    no_worse = sum(
        bool(one and one.states <= peer.states and one.errors <= peer.errors)
        for one, peer in beside
    )
    ratios = [
        peer.seconds / one.seconds if one else 0
        for one, peer in zip(own, solved, strict=True)
        if peer
    ]
    least = f"at least {min(ratios):.0f} times" if ratios else "no ratio"
    return [
        Figure(
            f"{name} machines: 99% of fresh episodes predicted within 10 s",
            f"{good} of {len(own)} (median {statistics.median(seconds):.2f} s,"
            f" longest {max(seconds):.1f} s)",
            "all",
            good == len(own),
        ),
        Figure(
            f"{name} machines: no more states or errors than aalpy",
            f"{no_worse} of the {len(beside)} that it finished in {LIMIT} s",
            "all",
            no_worse == len(beside),
        ),
        Figure(
            f"{name} machines: faster than dfa-identify",
            f"{least}; it finished {len(ratios)} in {LIMIT} s, and got no larger machine"
            " of a seed once it had failed",
            "10 times",
            all(ratio >= 10 for ratio in ratios),
        ),
    ]


def _scaling(family: Callable[..., Table]) -> Figure:
    few, many = (
        sum(_timed(ours(_record(family, 8, seed, count)[0]))[1] for seed in SEEDS)
        for count in (EPISODES, 10 * EPISODES)
    )
    what = f"{family.__name__} machines: time for ten times the episodes"
    return Figure(what, f"{many / few:.1f} times", "10 times", many <= 10 * few)


def _record(
    family: Callable[..., Table], states: int, seed: int, count: int = EPISODES
) -> tuple[list[Episode], list[Episode]]:
    random = np.random.default_rng([seed, states])
    table = family(states, len(LETTERS), random)
    episodes = [table.run(word) for word in words(count + FRESH, len(LETTERS), LONGEST, random)]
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

    def work(pipe: Connection) -> None:
        try:
            model, seconds = _timed(learn)
        except rmlang.RmlangError:
            pipe.send(None)
        else:
            pipe.send(Outcome(seconds, model.states, sum(not model.predicts(e) for e in fresh)))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=work, args=(sender,))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(LIMIT) else None
    finally:
        process.kill()
        process.join()


if __name__ == "__main__":
    show(measure())
