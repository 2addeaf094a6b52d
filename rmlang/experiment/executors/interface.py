"""What every executor does: train some jobs, and tell of each as it ends."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rmlang.experiment.job import Job
from rmlang.experiment.provenance import Plugins
from rmlang.model.results import Run

type Outcome = list[Run] | Exception
"""What a job comes to."""


class Work(NamedTuple):
    jobs: Sequence[Job]
    plugins: Plugins
    on_outcome: Callable[[Job, Outcome], None]
    """Called from any thread."""
    on_steps: Callable[[int], None]
    """Called often, from the executor's own thread, with the steps of any job that it is training
    itself. It may raise to stop everything."""


type Executor = Callable[[Work], None]
