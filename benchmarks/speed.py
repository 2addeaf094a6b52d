"""Throughput, start-up and scale, through the command line."""

import contextlib
import io
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import tasks
from benchmarks.harness import EXAMPLES, RMLANG, Figure, import_numba_seconds, seconds
from benchmarks.peer_office import steps_per_second
from benchmarks.trials import example

LONG_RUN = 500_000_000
MILLION_STATES = """
environment mdp {
  var a: 0..99 = 0
  var b: 0..99 = 0
  var c: 0..99 = 0
  action one   { 0.8: a = (a + 1) % 100; 0.2: b = max(b - 1, 0) }
  action two   { 0.8: b = (b + 1) % 100; 0.2: c = max(c - 1, 0) }
  action three { 0.8: c = (c + 1) % 100; 0.2: a = max(a - 1, 0) }
}
labels { high = a + b + c > 150; level = a == b & b == c }
machine task { start low; low -> up on high; up -> low on level & !high reward 1 }
"""


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return [*_throughput(), *_start_up(), *_scale()]


def _saved(text: str) -> str:
    name = f"task{len(list(Path().iterdir()))}.rm"
    Path(name).write_text(text, encoding="utf-8")
    return name


def _slippery_craft(size: int, states: int) -> str:
    """The machine has that many states besides the final one."""
    return tasks.craft(100, size, slip=0.1) + tasks.sequence(100, "abcdefgh", states)


def _throughput() -> Iterator[Figure]:
    with contextlib.redirect_stderr(io.StringIO()):
        peer = steps_per_second(example("office/deliver.rm").mdp)
    office = (RMLANG, "run", EXAMPLES / "office/deliver.rm", "--only", "qrm")
    seconds(*office, repeats=1)
    ours = LONG_RUN / seconds(*office, "--steps", str(LONG_RUN), repeats=1)
    yield Figure("`pyrewardmachines`, Office deliver", f"{peer:,.0f} steps/s")
    what = "`qrm`, Office deliver, a whole run of 500 million steps"
    measured = f"{ours / 1e6:.1f} million steps/s, {ours / peer:,.0f}× the peer"
    yield Figure(what, measured, "1,000×", ours >= 1000 * peer)
    craft = (RMLANG, "run", _saved(_slippery_craft(41, 8) + "learn qrm {}"))
    rate = LONG_RUN / seconds(*craft, "--steps", str(LONG_RUN), repeats=1)
    measured = f"{rate / 1e6:.1f} million steps/s, {rate / ours:.2f} of the Office's"
    yield Figure("The same, 41×41 with slip, 8 machine states", measured, "0.5", rate >= ours / 2)


def _start_up() -> Iterator[Figure]:
    deliver, patrol = EXAMPLES / "office/deliver.rm", EXAMPLES / "office/patrol.rm"
    mining, slip = EXAMPLES / "mining.rm", "--set=slippery=0.1"
    yield Figure('`python -c "import numba"`, the unit below', f"{import_numba_seconds():.2f} s")
    yield _relative("`check`, Office deliver", 2.5, "check", deliver)
    craft = _saved(_slippery_craft(41, 8) + "learn qrm {}")
    yield _relative("`run`, `qrm`, 41×41 with slip, 8 machine states", 5, "run", craft)
    hidden = _saved(tasks.office() + deliver.read_text().split("\n", 2)[2] + "learn jirp {}")
    for what, *arguments in [
        ("`jirp`, Office deliver", hidden, "--only=jirp"),
        ("`jirp`, Office deliver with slip", hidden, "--only=jirp", slip),
        ("`jirp`, Office patrol", patrol, "--only=jirp"),
        ("`jirp`, Office patrol with slip", patrol, "--only=jirp", slip),
        ("`jirp`, shop", EXAMPLES / "shop.rm", "--only=jirp"),
        ("`srmi`, mining", mining),
        ("`srmi`, mining with `spread = 1.5`", mining, "--set=spread=1.5"),
        ("`srmi`, harvest", EXAMPLES / "harvest.rm", "--only=srmi"),
        ("`advised`, Office patrol", patrol, "--only=advised"),
        ("`misled`, Office patrol", patrol, "--only=misled"),
    ]:
        yield _relative(f"`run`, {what}", 5, "run", *arguments)


def _relative(what: str, most: float, *arguments: str | Path) -> Figure:
    ratio = seconds(RMLANG, *arguments) / import_numba_seconds()
    return Figure(what, f"{ratio:.1f} units", f"at most {most}", ratio <= most)


def _scale() -> Iterator[Figure]:
    for what, text in [
        ("300×300 with slip, 10 machine states", _slippery_craft(300, 10)),
        ("an `mdp` of a million states", MILLION_STATES),
    ]:
        started = time.perf_counter()
        child = subprocess.Popen([RMLANG, "check", _saved(text)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        took, gigabytes = time.perf_counter() - started, usage.ru_maxrss / 2**20
        met = status == 0 and took < 60 and gigabytes < 2
        yield Figure(f"`check`, {what}", f"{took:.1f} s, {gigabytes:.2f} GB", "seconds, 2 GB", met)
