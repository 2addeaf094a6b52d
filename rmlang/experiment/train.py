"""One training run: the learner's snapshots go to the judge, and nothing comes back."""

import time
from collections.abc import Callable
from dataclasses import replace

from rmlang.analysis.sampled import SampledJudge
from rmlang.experiment.job import Job
from rmlang.experiment.setup import arena_for
from rmlang.jit import compiling
from rmlang.learning.algorithms.registry import strategy_for
from rmlang.learning.engine.experience import TaskLog
from rmlang.learning.engine.loop import Loop
from rmlang.model.results import Run


def train(job: Job, progress: Callable[[int], None] = lambda steps: None) -> list[Run]:
    """A run for each of the job's tasks. `progress` is told the steps taken so far, often."""
    started, on_kernels = time.perf_counter(), [0.0]
    # Only the first run in a process would pay for the kernels.
    with compiling(on_kernels.append):
        runs = _train(job, progress)
    seconds = max(time.perf_counter() - started - sum(on_kernels), 0.0)
    return [replace(run, seconds=seconds) for run in runs]


def _train(job: Job, progress: Callable[[int], None]) -> list[Run]:
    learn, settings = job.learn, job.learn.settings
    arena = arena_for(job)
    loop = Loop(arena.driver, settings, job.seed)
    log = TaskLog(loop, len(job.tasks)) if job.keep_traces else None
    advice = [job.spec.advice[name] for name in settings.advice]
    strategy = strategy_for(learn.algorithm, loop, arena.given, advice)
    curves: list[list[tuple[int, float]]] = [[] for _ in job.tasks]

    def evaluate() -> None:
        for curve, judge, policy in zip(curves, arena.judges, strategy.policies(), strict=True):
            if not isinstance(judge, SampledJudge):
                curve.append((loop.steps, judge.value(policy, settings.tolerance)))
            elif (rough := judge.point(policy, loop.steps, settings.steps)) is not None:
                curve.append((loop.steps, rough))

    loop.on_checkpoint, loop.on_progress = evaluate, progress
    failure = strategy.run()

    runs = []
    for index, (judge, policy) in enumerate(zip(arena.judges, strategy.policies(), strict=True)):
        if isinstance(judge, SampledJudge):
            value, standard_error = judge.final_estimate(policy, loop.steps)
        else:
            value, standard_error = judge.final_value(policy), None
        curve = (*(point for point in curves[index] if point[0] < loop.steps), (loop.steps, value))
        runs.append(
            Run(
                learn=learn.name,
                algorithm=learn.algorithm,
                task=job.tasks[index],
                seed=job.seed,
                settings=settings,
                constants=job.spec.constants,
                steps=loop.steps,
                seconds=0.0,
                value=value,
                optimum=judge.optimum,
                solved_at=None if failure else judge.solved_at(curve, settings.tolerance),
                curve=curve,
                policy=replace(policy, first_action=arena.first_action),
                sampled=judge.optimum is None,
                standard_error=standard_error,
                learned=(learned := strategy.learned()) and judge.compare(learned, settings.noise),
                events=tuple(strategy.events),
                route=judge.route(policy),
                failure=failure and replace(failure, span=failure.span or learn.span),
                sweep=job.sweep,
                traces=log.sample(index, arena.cuts_episodes) if log else None,
            )
        )
    return runs
