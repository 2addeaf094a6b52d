"""Jobs as they travel to another process, and what that process does with them."""

import pickle
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path

lazy import cloudpickle

from rmlang.diagnostics import RmlangError, error
from rmlang.experiment.job import Job
from rmlang.experiment.provenance import Plugins, is_another
from rmlang.faults import fault
from rmlang.model.results import Run
from rmlang.model.spec import Spec
lazy from rmlang.experiment import train as training

# A spec's judges are cached and have state, so the threads of one process must not share it.
_last = threading.local()


@dataclass(frozen=True)
class Payload:
    """A pickled spec. The receiver unpacks it once for all its jobs, and solves it once."""

    key: str
    plugins: Plugins
    data: bytes
    fingerprint: int | None
    """Of the environment, for a receiver that may have other code for it."""

    @classmethod
    def of(cls, spec: Spec, plugins: Plugins, fingerprint: int | None = None) -> Payload:
        # A labelling function may be a lambda, or live in a notebook.
        return cls(uuid.uuid4().hex, plugins, cloudpickle.dumps(spec), fingerprint)

    def unpack(self) -> Spec:
        hint = "give every machine the same code, and restart the workers"
        try:
            here = Plugins.load(self.plugins.names)
        except RmlangError as failure:
            raise noting(failure, f"this was in a worker, whose folder is {Path.cwd()}") from None
        if module := here.edited_since(self.plugins.checksums):
            raise error(f"a worker has another version of the plugin `{module}`", help=hint)
        spec: Spec = pickle.loads(self.data)
        if is_another(spec, self.fingerprint):
            raise error("the environment behaves differently in a worker", help=hint)
        return spec


def noting(failure: RmlangError, note: str) -> RmlangError:
    return RmlangError(*(replace(one, notes=(*one.notes, note)) for one in failure.diagnostics))


def order_for(job: Job) -> bytes:
    """All of a job but its spec. It can be read only once the plugins are loaded."""
    parts = {field.name: getattr(job, field.name) for field in fields(Job) if field.name != "spec"}
    try:
        return bytes(cloudpickle.dumps(parts))
    except Exception as failure:
        hint = "define it in a file, and load that as a plugin"
        what = f"cannot send the {' and the '.join(job.users_code)} to a worker"
        raise fault(what, failure, help=hint) from failure


def carry_out(
    payload: Payload, order: bytes, progress: Callable[[int], None] = lambda steps: None
) -> list[Run]:
    if getattr(_last, "key", None) != payload.key:
        _last.spec, _last.key = payload.unpack(), payload.key
    try:
        parts = pickle.loads(order)
    except (ImportError, AttributeError) as failure:
        hint = "install it on every machine, and name it as a plugin"
        raise fault("a worker lacks the run's code", failure, help=hint) from failure
    return training.train(Job(_last.spec, **parts), progress)
