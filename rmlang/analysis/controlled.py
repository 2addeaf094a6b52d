"""A world under a policy whose memory is no table over letters: a Markov chain, as a world with
one action. Its optimum is the policy's value."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from rmlang import limits
from rmlang.diagnostics import error
from rmlang.model.arrays import Ints, Offsets
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.model.python_policy import AnyPolicy
from rmlang.model.simulation import Outcomes


def chain_by_asking(mdp: Mdp, outcomes: Outcomes, task: Payoffs, policy: AnyPolicy) -> Mdp:
    """The policy is asked only about what can happen within an episode."""
    targets = np.where(task.carry > 0, task.next, -1).tolist()
    letter_of = mdp.letter.data
    nodes: list[tuple[int, int, Hashable]] = [(start, 0, 0) for start in mdp.starts.tolist()]
    number = {node: index for index, node in enumerate(nodes)}
    taken, successors, offsets = [], [], [0]
    for _ in range(mdp.horizon):
        if not (frontier := nodes[len(offsets) - 1 :]):
            break
        for state, task_state, memory in frontier:
            action = policy.act(state, memory)  # type: ignore[arg-type]
            for _, after, letter, ends, _, outcome in outcomes[state, action]:
                taken.append(outcome)
                if ends or (target := targets[task_state][letter_of[outcome]]) < 0:
                    successors.append(0)
                    continue
                later = policy.remember(memory, letter, before=state, action=action, after=after)  # type: ignore[arg-type]
                successors.append(number.setdefault(node := (after, target, later), len(nodes)))
                if successors[-1] == len(nodes):
                    nodes.append(node)
            offsets.append(len(taken))
            if len(nodes) > limits.POLICY_STATES:
                raise error(
                    f"this policy meets more pairs of state and memory than the limit of "
                    f"{limits.POLICY_STATES:,}",
                    help="keep less in its memory: a machine's state, not the episode so far",
                )
    offsets += offsets[-1:] * (len(nodes) + 1 - len(offsets))
    starts = np.arange(len(mdp.starts), dtype=np.int32)
    return _chain(mdp, np.array(offsets), np.array(taken), np.array(successors, np.int32), starts)


def chain_of_choices(mdp: Mdp, policy: Policy, choices: Ints) -> Mdp:
    """For a table that commits to options. Its states are all pairs of state and memory."""
    size = len(policy.memory)
    if mdp.states * size > limits.PRODUCT_STATES:
        raise error(f"{size:,} options in {mdp.states:,} states are too many to score")
    known = [policy.alphabet.number.get(letter, -1) for letter in mdp.alphabet.letters]
    following = np.column_stack([policy.memory, np.arange(size, dtype=np.int32)])[:, known]
    pairs = (np.arange(mdp.states)[:, None] * len(mdp.actions) + policy.actions).ravel()
    counts = mdp.offsets[pairs + 1] - mdp.offsets[pairs]
    offsets = np.append(0, counts.cumsum())
    taken = np.arange(offsets[-1]) + (mdp.offsets[pairs] - offsets[:-1]).repeat(counts)
    memories = following[choices.ravel().repeat(counts), mdp.letter[taken]]
    return _chain(mdp, offsets, taken, mdp.successor[taken] * size + memories, mdp.starts * size)


def _chain(mdp: Mdp, offsets: Offsets, taken: Offsets, successors: Ints, starts: Ints) -> Mdp:
    return replace(
        mdp,
        actions=("follow",),
        offsets=offsets,
        successor=successors,
        probability=mdp.probability[taken],
        letter=mdp.letter[taken],
        ends=mdp.ends[taken],
        starts=starts,
        reward=None,
        variables={},
        grid=None,
    )
