"""Jobs as they travel to another process, and what that process does with them."""

from __future__ import annotations

import pickle
import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

from rmlang.experiment.job import Job
from rmlang.gym.plugins import load_plugins
from rmlang.model.results import Run
from rmlang.model.spec import Spec

Outcome: TypeAlias = list[Run] | Exception
"""What a job comes to."""

# A spec's judges are cached and have state, so the threads of one process must not share it.
_last = threading.local()


@dataclass(frozen=True)
class Parcel:
    """A pickled spec. The receiver unpacks it once for all its jobs, and solves it once."""

    key: str
    plugins: Sequence[str]
    data: bytes

    @classmethod
    def of(cls, spec: Spec, plugins: Sequence[str]) -> Parcel:
        # A labelling function may be a lambda, or live in a notebook.
        import cloudpickle

        return cls(uuid.uuid4().hex, plugins, cloudpickle.dumps(spec))


def order_for(job: Job) -> dict[str, Any]:
    """All of a job but its spec."""
    return {field.name: getattr(job, field.name) for field in fields(Job) if field.name != "spec"}


def carry_out(
    parcel: Parcel, order: dict[str, Any], progress: Callable[[int], None] = lambda steps: None
) -> list[Run]:
    from rmlang.experiment import training

    if getattr(_last, "key", None) != parcel.key:
        load_plugins(parcel.plugins)
        _last.spec, _last.key = pickle.loads(parcel.data), parcel.key
    return training.train(Job(_last.spec, **order), progress)
