"""What a job is played in: the world to train on, what the learner is given, and the judges."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from rmlang.analysis.causes import Foresight
from rmlang.analysis.judge import Judge
from rmlang.diagnostics import error
from rmlang.experiment.job import Job
from rmlang.learning.engine.drivers import StepDriver, TableDriver
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.settings import GIVEN_THE_MACHINE, OWN_REWARDS
lazy from rmlang.analysis.sampled import SampledJudge
lazy from rmlang.analysis.trusted_causes import CutTask
lazy from rmlang.experiment.causal_world import CausalWorld
lazy from rmlang.gym.published_models import own_rewards
lazy from rmlang.gym.stepped import worlds_for

# The seeds of one experiment share an optimum.
_judge = functools.lru_cache(maxsize=4)(Judge)


@dataclass(frozen=True)
class Arena:
    driver: TableDriver | StepDriver
    given: Sequence[RewardMachine]
    """The machines that the learner may see: none, where they are hidden."""
    judges: Sequence[Judge | SampledJudge]
    cuts_episodes: bool
    first_action: int = 0


def arena_for(job: Job) -> Arena:
    spec, settings = job.spec, job.learn.settings
    if not (spec.mdp or spec.gymnasium):
        raise error(f"{spec.source.name} has no environment to learn in", job.learn.span)
    wanted = bool(spec.mdp) if settings.causes is None else settings.causes
    cuts = wanted and bool(spec.causes) and job.learn.algorithm in GIVEN_THE_MACHINE
    cuts = cuts and OWN_REWARDS not in job.tasks
    return _with_model(job, spec.mdp, cuts) if spec.mdp else _without_model(job, cuts)


def _with_model(job: Job, mdp: Mdp, cuts: bool) -> Arena:
    if OWN_REWARDS in job.tasks:
        tasks = [own_rewards(mdp)]
    else:
        tasks = [job.spec.machines[name] for name in job.tasks]
    played = tasks
    if cuts:
        foresights = [
            Foresight.of(task, job.spec.causes, mdp.discount, mdp.may_end) for task in tasks
        ]
        played = [foresight.cut_machine() for foresight in foresights]
    judges = [_judge(mdp, task) for task in tasks]
    return Arena(TableDriver(mdp, played, job.seed), _given(job, played), judges, cuts)


def _without_model(job: Job, cuts: bool) -> Arena:
    world, trial_worlds = worlds_for(job.spec, job.tasks, job.seed)
    played = [job.spec.machines[name] for name in job.tasks if name != OWN_REWARDS]
    if cuts:
        tasks = [CutTask(task, job.spec.causes) for task in played]
        world = CausalWorld(world, tasks)
        played = [task.machine(tuple(job.spec.labels)) for task in tasks]
    judges = [SampledJudge(one) for one in trial_worlds]
    return Arena(StepDriver(world), _given(job, played), judges, cuts, world.first_action)


def _given(job: Job, played: Sequence[RewardMachine]) -> Sequence[RewardMachine]:
    learn = job.learn
    if learn.algorithm == "qrm":
        return played
    if learn.algorithm == "qlearning" and learn.settings.memory == "machine":
        # Its memory is the task alone: splitting states by the causes would only thin its data.
        return [job.spec.machines[name] for name in job.tasks]
    return ()
