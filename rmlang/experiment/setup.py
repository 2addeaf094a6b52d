"""What a job is played in: the engine with its world, what the learner is given, and the judges."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from rmlang.analysis.causes import Foresight
from rmlang.analysis.exact import ExactJudge
from rmlang.analysis.judge import Judge
from rmlang.diagnostics import error
from rmlang.experiment.job import Job
from rmlang.learning.algorithms.registry import Given
from rmlang.learning.engine.drivers import StepDriver, TableDriver
from rmlang.learning.engine.loop import Loop
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.own_rewards import with_own_rewards
from rmlang.model.settings import OWN_REWARDS
from rmlang.model.simulation import TableWorld, with_every_state
lazy from rmlang.analysis.sampled import SampledJudge
lazy from rmlang.analysis.trusted_causes import CutTask
lazy from rmlang.experiment.causal_world import CausalWorld
lazy from rmlang.gym.stepped import worlds_for
lazy from rmlang.learning.engine.python_loop import PythonLoop

# The seeds of one experiment share an optimum.
exact_judge = functools.lru_cache(maxsize=4)(ExactJudge)


@dataclass(frozen=True)
class Setup:
    engine: Loop | PythonLoop
    given: Given
    judges: Sequence[Judge]
    cuts_episodes: bool
    first_action: int = 0


def setup_for(job: Job) -> Setup:
    spec, settings = job.spec, job.learn.settings
    if not (spec.mdp or spec.gymnasium):
        raise error(f"{spec.source.name} has no environment to learn in", job.learn.span)
    wanted = bool(spec.mdp) if settings.causes is None else settings.causes
    cuts = wanted and bool(spec.causes) and "causes" in job.algorithm.settings
    cuts = cuts and OWN_REWARDS not in job.tasks
    return _with_model(job, spec.mdp, cuts) if spec.mdp else _without_model(job, cuts)


def _with_model(job: Job, mdp: Mdp, cuts: bool) -> Setup:
    tasks, settings, causes = _machines(job), job.learn.settings, job.spec.causes
    played = tasks
    if not tasks:
        mdp, own = with_own_rewards(mdp)
        played = [own]
    judges = [exact_judge(mdp, task) for task in played]
    if cuts:
        played = [
            Foresight.of(one, causes, mdp.discount, mdp.may_end).cut_machine() for one in tasks
        ]
    engine: Loop | PythonLoop
    if job.algorithm.is_compiled:
        engine = Loop(TableDriver(mdp, played, job.seed), settings, job.seed)
    else:
        engine = PythonLoop(TableWorld(mdp, next(iter(tasks), None), job.seed), settings, job.seed)
    return Setup(engine, _given(job, tasks, played), judges, cuts)


def _without_model(job: Job, cuts: bool) -> Setup:
    world, trial_worlds = worlds_for(job.spec, job.tasks, job.seed)
    tasks, settings, labels = _machines(job), job.learn.settings, tuple(job.spec.labels)
    played = tasks
    if cuts:
        cut = [CutTask(task, job.spec.causes) for task in tasks]
        world, played = CausalWorld(world, cut), [task.machine(labels) for task in cut]
    engine: Loop | PythonLoop
    if job.algorithm.is_compiled:
        engine = Loop(StepDriver(world), settings, job.seed)
    else:
        engine = PythonLoop(world, settings, job.seed)
        tasks = [with_every_state(task, labels) for task in tasks]
    judges = [SampledJudge(one) for one in trial_worlds]
    return Setup(engine, _given(job, tasks, played), judges, cuts, world.first_action)


def _machines(job: Job) -> list[RewardMachine]:
    return [job.spec.machines[name] for name in job.tasks if name != OWN_REWARDS]


def _given(job: Job, tasks: Sequence[RewardMachine], played: Sequence[RewardMachine]) -> Given:
    settings = job.learn.settings
    if not job.algorithm.sees_machine(settings):
        tasks = played = ()
    return Given(tasks, played, [job.spec.advice[name] for name in settings.advice], job.method)
