"""Sending jobs to a Dask cluster."""

import contextlib
import time
import uuid
import warnings
from collections.abc import Iterator
from typing import Any

lazy from distributed import Client, Event, as_completed

from rmlang.diagnostics import error
from rmlang.experiment.executors.interface import Outcome, Work
from rmlang.experiment.executors.payload import Payload, carry_out, order_for
from rmlang.experiment.provenance import fingerprint_of
from rmlang.model.results import Run
from rmlang.version import VERSION

_CONNECT_SECONDS = 5


def perform(work: Work, address: str) -> None:
    jobs, plugins, on_outcome, on_steps = work
    with _connected(address) as client:
        # Dask cannot stop a task that has begun, so tasks watch for this.
        abandoned = Event(f"rmlang-{uuid.uuid4().hex}", client)
        with warnings.catch_warnings(action="ignore"):  # Dask frowns on large arguments.
            payloads = {
                spec: client.submit(
                    _held, Payload.of(spec, plugins, fingerprint_of(spec)), pure=False
                )
                for spec in dict.fromkeys(job.spec for job in jobs)
            }
        job_of = {
            client.submit(
                _carry_out,
                payloads[job.spec],
                order_for(job),
                abandoned.name,
                VERSION,
                pure=False,
            ): job
            for job in jobs
        }
        try:
            for future in as_completed(list(job_of), loop=client.loop):
                outcome: Outcome
                try:
                    outcome = future.result()
                except Exception as failure:
                    outcome = failure
                if client.status != "running" or future.cancelled():
                    raise error(f"lost the connection to the Dask cluster at {address}")
                on_outcome(job_of.pop(future), outcome)
                on_steps(0)
        finally:
            if job_of and client.status == "running":
                abandoned.set()


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ImportError:
        raise error("`--cluster` needs Dask", help="pip install distributed") from None
    except (OSError, ValueError) as failure:
        raise error(
            f"cannot reach a Dask scheduler at {address}",
            notes=[str(failure)],
            help="an address looks like tcp://HOST:8786; `dask scheduler` prints its own",
        ) from None
    with client:
        yield client


def _held(payload: Payload) -> Payload:
    """As a task's result, a spec is sent once and outlives any one worker."""
    return payload


def _carry_out(payload: Payload, order: bytes, abandoned: str, version: str) -> list[Run]:
    if version != VERSION:
        raise error(f"the cluster has rmlang {VERSION}, and this machine has {version}")
    asked = time.perf_counter()

    def watch(steps: int) -> None:
        nonlocal asked
        if time.perf_counter() - asked > 0.5:
            asked = time.perf_counter()
            if Event(abandoned).is_set():
                raise error("the experiment was stopped")

    return carry_out(payload, order, watch)
