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
    yield Figure("`pyrewardmachines`, Office deliver", f"{peer:,.0f} steps/s")
    for what, text in [
        ("Office deliver", _deliver()),
        ("41×41 with slip, 8 machine states", _slippery_craft(41, 8)),
    ]:
        plain, planned = (
            _steps_a_second(f"{text}learn qrm {{ plan = {plan} }}") for plan in ("false", "true")
        )
        measured = f"{plain / 1e6:.1f} million steps/s, {plain / peer:,.0f}× the peer"
        yield Figure(f"`qrm`, `plan = false`, {what}", measured, "1,000×", plain >= 1000 * peer)
        measured = f"{planned / 1e6:.1f} million steps/s, {planned / plain:.2f} of that"
        yield Figure("The same, planning", measured, "a third", planned >= plain / 3)


def _steps_a_second(text: str) -> float:
    command = RMLANG, "run", _saved(text), "--steps"
    seconds(*command, "1000", repeats=1)
    return LONG_RUN / seconds(*command, str(LONG_RUN), repeats=1)


def _deliver() -> str:
    machine = (EXAMPLES / "office/deliver.rm").read_text().split("\n", 2)[2]
    return tasks.office() + machine.partition("\nlearn")[0] + "\n"


def _start_up() -> Iterator[Figure]:
    deliver, patrol = EXAMPLES / "office/deliver.rm", EXAMPLES / "office/patrol.rm"
    mining, slip = EXAMPLES / "mining.rm", "--set=slippery=0.1"
    yield Figure('`python -c "import numba"`, the unit below', f"{import_numba_seconds():.2f} s")
    yield _relative("`check`, Office deliver", 2.5, "check", deliver)
    craft = _saved(_slippery_craft(41, 8) + "learn qrm {}; learn plain = qrm { plan = false }")
    what = "`run`, `qrm`, 41×41 with slip, 8 machine states"
    yield _relative(what, 5, "run", craft, "--only=qrm")
    yield _relative(f"{what}, `plan = false`", 5, "run", craft, "--only=plain")
    hidden = _saved(_deliver() + "learn jirp {}")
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
    short, long = (seconds(RMLANG, "check", _saved(tasks.setbacks(n))) for n in (10**5, 10**6))
    yield Figure("`check`, a chain of 100,000 states", f"{short:.1f} s", "3 s", short <= 3)
    yield Figure("The same, a million", f"{long:.1f} s", "ten times that", long <= 10 * short)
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
