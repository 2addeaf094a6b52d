"""One training run: the learner's snapshots go to the judge, and nothing comes back."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace

from rmlang.experiment.job import Job
from rmlang.experiment.setup import setup_for
from rmlang.jit import compiling
from rmlang.learning.algorithms.registry import Learner
from rmlang.learning.engine.experience import TaskLog
from rmlang.learning.plugins.chance import globally_seeded
from rmlang.machine_inference.plugged import METHODS
from rmlang.model.results import Run
from rmlang.model.settings import changed_settings


def train(job: Job, progress: Callable[[int], None] = lambda steps: None) -> list[Run]:
    """A run for each of the job's tasks. `progress` is told the steps taken so far, often."""
    if job.method and job.method.name not in METHODS:
        METHODS.add(job.method.name, job.method, job.method.function)
    with globally_seeded(job.seed) if job.users_code else contextlib.nullcontext():
        started, on_kernels = time.perf_counter(), [0.0]
        # Only the first run in a process would pay for the kernels.
        with compiling(on_kernels.append):
            runs = _train(job, progress)
        seconds = max(time.perf_counter() - started - sum(on_kernels), 0.0)
    return [replace(run, seconds=seconds) for run in runs]


def _train(job: Job, progress: Callable[[int], None]) -> list[Run]:
    learn, settings, setup = job.learn, job.learn.settings, setup_for(job)
    engine = setup.engine
    log = TaskLog(engine, len(job.tasks)) if job.keep_traces else None
    learner: Learner = job.algorithm.build(engine, setup.given)
    curves: list[list[tuple[int, float]]] = [[] for _ in job.tasks]

    def evaluate() -> None:
        with learner.policies_on_trial() as policies:
            for curve, judge, policy in zip(curves, setup.judges, policies, strict=True):
                if (value := judge.point(policy, engine.steps, settings)) is not None:
                    curve.append((engine.steps, value))

    engine.schedule.on_checkpoint, engine.schedule.on_progress = evaluate, progress
    failure = learner.run()

    runs, steps, noise = [], engine.steps, settings.noise if learn.infers else None
    with learner.policies_on_trial() as policies:
        for index, (judge, policy) in enumerate(zip(setup.judges, policies, strict=True)):
            value, standard_error = judge.final_estimate(policy, steps)
            curve = (*(point for point in curves[index] if point[0] < steps), (steps, value))
            run = Run(
                learn=learn.name,
                algorithm=learn.algorithm,
                task=job.tasks[index],
                seed=job.seed,
                settings=settings,
                constants=job.spec.constants,
                steps=steps,
                seconds=0.0,
                value=value,
                optimum=judge.optimum,
                solved_at=None if failure else judge.solved_at(curve, settings.tolerance),
                curve=curve,
                route=judge.route(policy),
                policy=replace(learner.stored(policy), first_action=setup.first_action),
                sampled=judge.optimum is None,
                standard_error=standard_error,
                learned=(learned := learner.learned()) and judge.compare(learned, noise),
                events=tuple(learner.events),
                failure=failure and replace(failure, span=failure.span or learn.span),
                sweep=job.sweep,
                traces=log.sample(index, setup.cuts_episodes) if log else None,
                changed=changed_settings(settings, job.algorithm.settings),
                improved=job.algorithm.is_compiled and vars(settings).get("paper") is False,
            )
            runs.append(run)
    return runs
