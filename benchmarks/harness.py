"""What every benchmark shares: timing a command, and reporting a figure beside its target."""

import functools
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).parent.parent / "examples"
RMLANG = str(Path(sys.executable).with_name("rmlang"))


class Figure(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool = True


def seconds(*command: str | Path, repeats: int = 5) -> float:
    """The median wall time of a command."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def within[Result](limit: float, work: Callable[[], Result]) -> Result | None:
    """What a forked process returns, or None if it takes more seconds than `limit`."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=lambda: sender.send(work()))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(limit) else None
    finally:
        process.kill()
        process.join()


@functools.cache
def import_numba_seconds() -> float:
    """The yardstick for start-up costs, so that they compare across machines."""
    return seconds(sys.executable, "-c", "import numba", repeats=9)


def show(figures: Iterable[Figure]) -> None:
    print("| Measure | Measured | Target |\n|---|---|---|")
    for what, measured, target, met in figures:
        print(f"| {what} | {measured} | {target}{'' if met else ' (**missed**)'} |", flush=True)
