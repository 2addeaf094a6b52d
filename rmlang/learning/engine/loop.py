"""The one training loop. A learner sets its memory and its stages, and advances it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

from rmlang import limits
from rmlang.diagnostics import error
from rmlang.learning.engine import kernel, records
from rmlang.learning.engine.schedule import Schedule
from rmlang.learning.engine.stages import NEVER, Episode, Stage, encode
from rmlang.model.alphabet import Alphabet, Letter
from rmlang.model.arrays import Floats, Ints, Offsets
from rmlang.model.payoffs import Payoffs
from rmlang.model.settings import Settings

_PUBLISHED_RATE = 0.5
_UPDATES_PER_CALL = 100_000_000
"""Kernels ignore Ctrl-C, so each call is kept short."""
_LOG_STEPS, _FIRST_OUTCOMES = 1 << 16, 1 << 10


class Driver(Protocol):
    """Feeds a loop from a world."""

    states: int
    actions: int
    discount: float
    horizon: int
    alphabet: Alphabet
    meets_new_letters: bool

    def drive(self, loop: Loop, until_step: int, until_episode: int) -> int:
        """Returns the kernel's signal."""


class Loop:
    """Its methods are all that a learner can touch: the world stays behind the driver.

    `agents`, `q`, `stages` and `arrays` are the kernel's state, for the drivers.
    """

    def __init__(self, driver: Driver, settings: Settings, seed: int) -> None:
        self._driver, self.settings = driver, settings
        self.states, self.actions = driver.states, driver.actions
        self.discount, self.horizon = driver.discount, driver.horizon
        self.alphabet = Alphabet(driver.alphabet.labels, ())
        self.random = np.random.default_rng([seed, 2])
        """For the learner's own choices."""

        self.agents = np.zeros(1, records.AGENT)
        self.agent: Any = self.agents[0]
        self.agent["random"] = np.random.SeedSequence([seed, 0]).generate_state(1, np.uint64)[0]
        self.agent["episode_steps"], self.agent["horizon"] = -1, self.horizon
        self.agent["rate"] = settings.rate or (_PUBLISHED_RATE if settings.paper else 0.0)
        self.agent["discount"], self.agent["patience"] = self.discount, 1 / (1 - self.discount)
        self.agent["counterfactual"], self.agent["learning_to"] = True, 1

        self.q = np.zeros((self.states, 1, self.actions))
        """Indexed by [state, memory state, action]."""
        self._initial = np.zeros(1)
        self._tolerances: Mapping[float, tuple[float, float]] = {}
        self._edges = np.zeros((0, 1), records.EDGE)
        self._trials = np.zeros((self.states, 1, self.actions), records.TRIAL)
        self._log = np.zeros(0, records.STEP)
        self._heads = np.zeros((0, self.actions + 1), np.int64)
        self._outcomes = np.zeros(0, records.OUTCOME)
        self._controller = np.zeros((0, 0), records.CHOICE)
        self.stages = encode([])
        self._gather()

        self.on_new_letter: Callable[[], None] = lambda: None
        """Until it calls `use_memory`, a new letter leaves every memory state as it is."""
        self.schedule = Schedule(settings.steps)
        self._recorders: list[Callable[[records.Records], None]] = []

    @property
    def steps(self) -> int:
        return int(self.agent["steps"])

    @property
    def in_episode(self) -> bool:
        return bool(self.agent["episode_steps"] >= 0)

    def foresee_letters(self) -> None:
        """Know from the start every letter that the world declares."""
        self.alphabet = self._driver.alphabet

    @property
    def meets_new_letters(self) -> bool:
        """Whether letters can come that `foresee_letters` did not give."""
        return self._driver.meets_new_letters

    def use_memory(self, memory: Payoffs, initial: Floats | float, keep: bool = False) -> None:
        """Use another memory, whose Q-values start at `initial` (one number, or one for each
        memory state). With `keep`, the states that it shares with the last one keep theirs."""
        self._refuse_if_too_large(self.states, len(memory))
        self._initial = np.broadcast_to(initial, len(memory))
        old_q, old_trials = self.q, self._trials
        self.q = np.empty((self.states, len(memory), self.actions))
        self.q[:] = self._initial[:, None]
        if keep:
            self.q[:, : old_q.shape[1]] = old_q
        if not self.agent["counterfactual"]:
            self._trials = np.zeros(self.q.shape, records.TRIAL)
            if keep:
                self._trials[:, : old_trials.shape[1]] = old_trials
        self._memory, self._edges = memory, self._edges_of(memory)
        self.learn_only(range(len(memory)))
        self._gather()

    def q_values(self, memories: range | None = None) -> Floats:
        """Indexed by [state, memory state, action]."""
        return self.q if memories is None else self.q[:, memories.start : memories.stop]

    def set_q_values(self, first: int, values: Floats) -> None:
        """Those of the memory states from `first` on."""
        self.q[:, first : first + values.shape[1]] = values

    def watch_for_counterexamples(self, watching: bool) -> None:
        """Whether `advance` stops at a step that the memory's first part mispredicts."""
        self.agent["watching"] = watching

    def tolerate(self, tolerances: Mapping[float, tuple[float, float]]) -> None:
        """From the next memory on: for a mean, the least and the greatest reward that is no
        counterexample. Any other may spread over `noise`."""
        self._tolerances = tolerances

    def predict_newest_letter(self, column: Payoffs) -> None:
        """What the letter does in the memory's first states."""
        self._edges[-1, : len(column)] = self._edges_of(column)[0]

    def learn_without_counterfactuals(self) -> None:
        """Only the acting memory state learns, and from the reward that was paid."""
        self.agent["counterfactual"] = False

    def use_controller(self, owners: Ints, initial: float) -> None:
        """The memory's last states are options, each of the machine state that `owners` gives.
        A controller, whose values start at `initial`, chooses which acts."""
        self._first_choices = np.zeros(len(owners), records.CHOICE)
        self._first_choices["owner"], self._first_choices["value"] = owners, initial
        self._controller = np.tile(self._first_choices, (self.states, 1))
        self._gather()
        if self.in_episode:
            kernel.take_option(self.agents, self.q, self.stages, self._controller)

    def controller_values(self) -> tuple[Floats, Floats]:
        """Each option's value, and about how often it was followed, by [state, option]."""
        return self._controller["value"], self._controller["visits"]

    def learn_only(self, memories: range) -> None:
        """Spare the counterfactual updates of all other memory states."""
        self.agent["learning_from"], self.agent["learning_to"] = memories.start, memories.stop

    def count_outcomes(self) -> None:
        self._heads = np.zeros((self.states, self.actions + 1), np.int64)
        self._outcomes = np.zeros(_FIRST_OUTCOMES, records.OUTCOME)
        self._gather()

    @property
    def outcomes(self) -> records.Records:
        """Those that have been counted, in the order in which they first came."""
        return self._outcomes[1 : self.agent["outcomes"] + 1]

    @property
    def start_counts(self) -> Offsets:
        return self._heads[:, -1]

    def relearn(self, history: Iterable[records.Records]) -> None:
        """Count and learn from past steps again, as if nothing had been tried before them."""
        self._trials[:] = 0
        for steps in history:
            kernel.relearn(*self.arrays[:5], steps)

    def follow(self, episodes: Iterable[Episode], first_stage: int = 0) -> None:
        """Play these episodes in turn, over and over. One under way goes on as the first."""
        self.stages = encode(episodes)
        self.agent["stage"] = first_stage
        self._gather()
        if self.in_episode:
            kernel.take_stage(self.agents, self.q, self.stages)

    def take_turns(self, stages: Sequence[Stage]) -> None:
        """Follow one stage for each task, in step with the world's turns. Each role is a copy of
        its task, so an episode under way goes on from the same state of that."""
        agent = self.agent
        if self.in_episode:
            agent["believed"] = agent["acting"] - self.stages["role"][agent["stage"]]
        self.follow([[stage] for stage in stages], (agent["begun"] - self.in_episode) % len(stages))
        agent["stage_steps"] = agent["episode_steps"]

    @contextmanager
    def action_kept(self) -> Iterator[None]:
        """For a change of stages while the action that was chosen is being carried out."""
        kept = self.agent["action"], self.agent["random"]
        yield
        self.agent["action"], self.agent["random"] = kept

    def cut_episode(self) -> None:
        self.agent["episode_steps"] = -1

    def finish_episode(self, within: int = NEVER) -> bool:
        """Play on through any counterexample, and cut the episode if it lasts `within` more
        steps. Returns whether there was one."""
        refuted, until = False, self.steps + within
        while self.in_episode and self.steps < until:
            refuted |= self.advance(until - self.steps, episodes=1)
        self.cut_episode()
        return refuted

    def record(self, on_steps: Callable[[records.Records], None]) -> None:
        """Log every step, and hand the log over after each `advance`."""
        self._recorders.append(on_steps)
        self._log = np.zeros(_LOG_STEPS, records.STEP)
        self._gather()

    def flush(self) -> None:
        if logged := self.agent["logged"]:
            self.agent["logged"] = 0
            steps = self._log[:logged].copy()
            for recorder in self._recorders:
                recorder(steps)

    def advance(self, steps: int = NEVER, episodes: int = NEVER) -> bool:
        """Train until that many more steps or episodes are over, or until a step refutes the
        hypothesis. Returns whether one did."""
        until_step = min(self.steps + steps, NEVER)
        until_episode = min(int(self.agent["episodes"]) + episodes, NEVER)
        try:
            while self.steps < until_step and self.agent["episodes"] < until_episode:
                chunk = self.steps + _UPDATES_PER_CALL // self.q[0].size + 1
                stop = min(until_step, self.schedule.next_stop(self.steps), chunk)
                signal = self._driver.drive(self, stop, until_episode)
                self.schedule.on_progress(self.steps)
                if signal & kernel.FULL:
                    self._make_room()
                if signal & kernel.REFUTED:
                    return True
            return False
        finally:
            self.flush()

    def begin_episode(self, state: int) -> None:
        """For a driver that steps its world in Python."""
        self.make_room_for(state)
        self.agent["horizon"] = self.horizon
        kernel.begin(self.agents, self.q, self.stages, self._controller, state)

    def number_of(self, letter: Letter) -> int:
        """For the drivers: the learner's number for a letter, which it may never have met."""
        if letter not in self.alphabet.number:
            if len(self.alphabet) >= limits.ALPHABET_LETTERS:
                most = limits.ALPHABET_LETTERS
                raise error(f"the world yields more label sets than the limit of {most:,}")
            self.alphabet = self.alphabet.extended([letter])
            idle = self._edges_of(self._memory.widened(len(self.alphabet)))[len(self._edges) :]
            self._edges = np.concatenate([self._edges, idle], dtype=records.EDGE)
            self._gather()
            self.on_new_letter()
        return self.alphabet.number[letter]

    def make_room_for(self, state: int) -> None:
        """For the drivers: make sure that the tables have a row for this state."""
        if state < self.states:
            return
        self._refuse_if_too_large(state + 1, self.q.shape[1])
        more = max(state + 1 - self.states, self.states // 4)
        self.states += more
        fresh = np.broadcast_to(self._initial[:, None], (more, *self.q.shape[1:]))
        self.q = np.ascontiguousarray(np.concatenate([self.q, fresh]))
        untried = np.zeros((more, *self._trials.shape[1:]), records.TRIAL)
        self._trials = np.concatenate([self._trials, untried], dtype=records.TRIAL)
        if len(self._controller):
            unmet = np.tile(self._first_choices, (more, 1))
            self._controller = np.concatenate([self._controller, unmet], dtype=records.CHOICE)
        if len(self._outcomes):
            self._heads = np.pad(self._heads, ((0, more), (0, 0)))
        self._gather()

    def _make_room(self) -> None:
        self.flush()
        if self.agent["outcomes"] + 1 == len(self._outcomes):
            more = np.zeros_like(self._outcomes)
            self._outcomes = np.concatenate([self._outcomes, more], dtype=records.OUTCOME)
            self._gather()

    def _edges_of(self, memory: Payoffs) -> records.Records:
        edges = np.zeros(memory.next.shape[::-1], records.EDGE)
        edges["next"], edges["carry"] = memory.next.T, self.discount * memory.carry.T
        edges["reward"] = edges["low"] = edges["high"] = memory.reward.T
        edges["width"] = self.settings.noise or 0.0
        for mean, (low, high) in () if self.settings.noise else self._tolerances.items():
            paying = edges["reward"] == mean
            edges["low"][paying], edges["high"][paying], edges["width"][paying] = (
                low,
                high,
                high - low,
            )
        return edges

    def _gather(self) -> None:
        targets = np.empty(self.q.shape[1])
        self.arrays = (
            self.agents,
            self.q,
            self._edges,
            self._trials,
            targets,
            self.stages,
            self._log,
            self._heads,
            self._outcomes,
            self._controller,
        )
        """The kernel's arguments."""
        assert all(array.flags.c_contiguous for array in self.arrays), "`specialised` relies on it"

    def _refuse_if_too_large(self, states: int, memories: int) -> None:
        if states * memories * self.actions > limits.Q_VALUES:
            raise error(
                f"{states:,} world states, {memories:,} memory states and {self.actions:,} actions "
                f"need more Q-values than the limit of {limits.Q_VALUES:,}"
            )
