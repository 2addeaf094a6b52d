"""Whole processes under Ctrl-C, a memory limit, and Numba's switch for debugging."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

INTERRUPTED_SOLVER = """
import itertools, math, os, signal
from rmlang.machine_inference.exact.solvers import solver_for

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
# Thirteen pigeons do not fit twelve holes, which takes a solver hours to see.
pigeons = [list(range(first, first + 12)) for first in range(1, 13 * 12, 12)]
apart = [[-a, -b] for hole in zip(*pigeons) for a, b in itertools.combinations(hole, 2)]
for _ in range(2):
    try:
        with solver_for(0) as solver:
            solver.add(pigeons + apart)
            # From another process, as a thread would wait for the solver's call to return.
            os.system(f"(sleep 0.2; kill -INT {os.getpid()}) &")
            solver.solve(math.inf)
    except KeyboardInterrupt:
        print("stopped")
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("stopped")
"""

GRID = '''
environment grid { map = """@.a\nb.*"""; slip = 0.1; horizon = 20 }
labels { a = at "a"; b = at "b"; x = at "*" }
machine m { start s; final f; s -> t on a; t -> f on b reward 1; any -> f on x }
learn qrm { steps = 600 }
learn qlearning { steps = 600 }
learn jirp { steps = 600 }
'''
LAKE = """
environment gymnasium { id = "FrozenLake-v1"; option is_slippery = false }
labels { a = info("prob") > 0 & observation == 4 }
machine m = regex { .* a }
learn qrm { steps = 300 }
"""
RESULTS = """
import sys
import rmlang
from rmlang.cli.main import main

for path in sys.argv[1:]:
    main(["check", path, "--json"])
    for run in rmlang.run(path, jobs=1):
        print(run.optimum, run.curve, run.policy.actions.tolist())
print(rmlang.infer("examples/deliveries.csv"))
"""


def python(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300, **options)


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_ctrl_c_works_again_after_it_has_stopped_the_solver():
    done = python("-c", INTERRUPTED_SOLVER)
    assert (done.returncode, done.stdout.split()) == (0, ["stopped"] * 3), done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
@pytest.mark.parametrize("megabytes", [200, 280, 340])
@pytest.mark.parametrize("command", ["check examples/door.rm", "infer examples/deliveries.csv"])
def test_a_tight_memory_limit_gets_a_message(command, megabytes):
    limited = f'ulimit -v {megabytes * 1000}; exec "$0" -m rmlang {command}'
    done = subprocess.run(
        ["sh", "-c", limited, sys.executable], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 1 and done.stderr.startswith("error: this needs more memory")
    assert "ulimit -v" in done.stderr


def test_kernels_give_the_same_results_as_plain_python(tmp_path):
    (tmp_path / "grid.rm").write_text(GRID)
    (tmp_path / "lake.rm").write_text(LAKE)
    compiled, plain = (
        python(
            "-W",
            "error::RuntimeWarning",
            "-c",
            RESULTS,
            *sorted(tmp_path.iterdir()),
            env=os.environ | {"NUMBA_DISABLE_JIT": switch},
        )
        for switch in "01"
    )
    assert (plain.returncode, plain.stderr) == (0, "")
    assert plain.stdout == compiled.stdout
