"""The layouts of the arrays that hold all of a run's state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Records = NDArray[Any]
type Record = Any


def _record(**fields: str) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


AGENT = _record(
    # Where the run is.
    steps="i8",
    episodes="i8",
    episode_steps="i8",  # -1 between episodes
    random="u8",
    state="u8",
    action="u8",
    acting="u8",  # the memory state whose Q-values choose the action
    believed="u8",  # the hypothesis state, which predicts the reward
    stage="u8",  # its place among the stages
    stage_steps="i8",
    logged="i8",
    begun="i8",  # episodes, those that were cut too
    outcomes="i8",  # how many are in use
    option_from="u8",  # the world state in which the controller chose the option that is acting
    option_return="f8",  # what the machine has paid since, discounted
    option_discount="f8",  # and what is left of a reward that comes now
    # How it learns.
    discount="f8",
    horizon="i8",
    rate="f8",  # 0 for the rate that adapts
    patience="f8",  # 1 / (1 - discount): about how many visits pass before that rate falls
    learning_from="u8",  # the memory states that learn counterfactually
    learning_to="u8",
    counterfactual="?",
    watching="?",  # whether to signal steps that the hypothesis gets wrong
)
# One transition of the memory. `carry` includes the discount; `low` and `high` bound what it
# paid, and may lie `width` apart.
EDGE = _record(next="u8", reward="f8", carry="f8", low="f8", high="f8", width="f8")
# What an action has done in a state: its first outcome, until it shows another. `streak`
# counts the last updates that all raised Q, or all did not.
TRIAL = _record(reward="f8", outcome="i8", visits="f4", streak="u1", rising="?")
# What a controller knows of an option in a world state. `owner` is the machine state that has it.
CHOICE = _record(
    value="f8", owner="u8", reward="f8", outcome="i8", visits="f4", streak="u1", rising="?"
)
# One stage of an episode: act on `role` until it takes a final step or `steps` have passed.
STAGE = _record(
    role="u8",
    epsilon="f8",
    steps="i8",
    tracks="?",  # whether `role` is a copy of the hypothesis, to be entered at the believed state
    seeks="?",  # whether to move on when nothing is left to gain
    action="i8",  # one to take whatever the Q-values say, or -1
    last="?",  # whether the episode is cut after this stage
)
# Where an action has led from a state, and how often. Those of one pair are linked by `next`, from
# the pair's entry in `heads`. Outcome 0 ends a list. A state's last head counts starts there.
OUTCOME = _record(pair="i4", successor="i4", letter="i4", next="u4", count="i8", endings="i8")
STEP = _record(
    reward="f8", state="i4", action="i4", successor="i4", letter="i4", end="i4", first="?"
)

WORLD = _record(random="u8", state="u8", task_state="u8", episodes="i8", letter="u8")
# `kind` is the reward's place in `kernel.SHAPES`, and the numbers are its parameters.
TASK_EDGE = _record(next="u4", ends="?", kind="u1", first="f8", second="f8", third="f8")
