"""What a second worker gains, and what saving costs."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.harness import EXAMPLES, RMLANG, Figure, import_numba_seconds, seconds

_DELIVER = EXAMPLES / "office" / "deliver.rm"
_LONG_SWEEP = ("--only", "qrm", "--sweep", "slippery=0,0.05,0.1,0.2", "--seeds", "10")


def measure() -> list[Figure]:
    long_sweep = (_DELIVER, *_LONG_SWEEP, "--steps", "30_000_000")
    _saved(_DELIVER)  # Compiles the kernels, if need be.
    one, two, unasked = (_saved(*long_sweep, *jobs) for jobs in (["--jobs=1"], ["--jobs=2"], []))
    return [
        Figure(
            "Throughput of two workers over one, on a sweep of 40 runs",
            f"{one / two:.2f} times ({one:.1f} s, {two:.1f} s)",
            "at least 1.7 times",
            one / two >= 1.7,
        ),
        Figure("The same sweep without `--jobs`", f"{one / unasked:.2f} times"),
        _saving("the Office, 2 blocks of 30 seeds", 2, _DELIVER, "--seeds", "30"),
        _saving("learned machines, 2 blocks of 30 seeds", 2, EXAMPLES / "door.rm", "--seeds", "30"),
        _saving("the Office, one seed", None, _DELIVER),
    ]


def _saved(*arguments: str | Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return seconds(RMLANG, "run", *arguments, "--out", folder, repeats=1)


def _saving(what: str, most: float | None, *arguments: str | Path) -> Figure:
    """In turns, so that a change in the machine's load falls on both."""
    arguments += ("--jobs=1",)
    cost = statistics.median(
        _saved(*arguments) - seconds(RMLANG, "run", *arguments, "--no-save", repeats=1)
        for _ in range(5)
    )
    measured = f"{cost:.2f} s ({cost / import_numba_seconds():.2f} times `import numba`)"
    target = f"at most {most} s" if most else ""
    return Figure(f"Saving, with the report: {what}", measured, target, not most or cost <= most)
