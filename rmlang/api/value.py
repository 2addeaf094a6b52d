"""`rmlang.value`: the exact score of any policy."""

from typing import Any

from rmlang.analysis.exact import ExactJudge
from rmlang.api.load import SpecOrPath, as_spec
from rmlang.diagnostics import error
from rmlang.model.own_rewards import with_own_rewards
from rmlang.model.policy import Policy
from rmlang.model.python_policy import PythonPolicy
from rmlang.model.settings import OWN_REWARDS

_WHOSE = "the policy"
_SMALL_MEMORY = 1000
"""A table with more is followed step by step, which meets only the memories that can occur."""
_REPEATED_ANSWERS = 3000
"""A policy that is random once in 500 times is all but sure to show it in so many."""


def value(spec: SpecOrPath, policy: Any, task: str | None = None) -> float:
    """The expected discounted return of an episode, up to the horizon, without sampling.

    `policy` has `act(state, memory)` and `remember(memory, labels)`, and memory starts at 0.
    `task` names a machine, and is needed if the spec has several.
    """
    spec = as_spec(spec)
    if not (mdp := spec.mdp):
        lacks = "no model of its environment" if spec.gymnasium else "no environment"
        raise error(f"{spec.source.name} has {lacks}, so no value is exact")
    if mdp.reward is not None and (task == OWN_REWARDS or not (task or spec.machines)):
        judge = ExactJudge(*with_own_rewards(mdp))
    else:
        judge = ExactJudge(mdp, spec.machine_named(task))
    if isinstance(policy, Policy):
        if len(policy.actions) != mdp.states or policy.actions.max() >= len(mdp.actions):
            raise error(
                f"this policy was learned in another world, of {len(policy.actions):,} states",
                notes=[f"{spec.source.name} has {mdp.states:,}, and {len(mdp.actions)} actions"],
            )
        if len(policy.memory) <= _SMALL_MEMORY:
            return judge.final_value(policy)
    asked = PythonPolicy(policy, len(mdp.actions), _WHOSE)
    found = judge.final_value(asked)
    for _ in range(1 + _REPEATED_ANSWERS // asked.answers):
        if not asked.acts_like(PythonPolicy(policy, len(mdp.actions), _WHOSE)):
            raise error(
                "the policy gave two answers to one question, so it has no exact value here",
                help="make `act` and `remember` depend on their arguments alone, ties included",
            )
    return found
