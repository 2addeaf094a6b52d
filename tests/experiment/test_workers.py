import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numba
import psutil
import pytest

import rmlang
from rmlang.experiment import train as training
from rmlang.experiment.executors import worker as workers
from rmlang.experiment.executors.payload import Payload

DOOR = Path(__file__).parents[2] / "examples" / "door.rm"
COMMAND = [sys.executable, "-c", "from rmlang.cli.main import entry; entry()", "run"]


def scores(results):
    return [(run.learn, run.seed, run.curve, run.policy.actions.tolist()) for run in results]


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def trained_here(monkeypatch):
    """The seeds that this process trains. It finishes none until a worker has been given a job."""
    seeds, sent, train, send = [], [], training.train, workers.Worker.train

    def held_back(job, progress):
        wait_until(lambda: sent)
        seeds.append(job.seed)
        return train(job, progress)

    def hold_back():
        monkeypatch.setattr(training, "train", held_back)
        monkeypatch.setattr(workers.Worker, "train", lambda *args: sent.append(1) or send(*args))
        return seeds

    return hold_back


def test_results_do_not_depend_on_the_workers(trained_here):
    alone = rmlang.run(DOOR, seeds=2, jobs=1)
    here = trained_here()
    assert scores(rmlang.run(DOOR, seeds=2, jobs=2)) == scores(alone)
    assert len(here) < len(alone)


def test_a_short_run_starts_no_worker(monkeypatch):
    monkeypatch.setattr("rmlang.experiment.executors.local._PATIENCE_SECONDS", 0)
    monkeypatch.setattr("rmlang.experiment.executors.local._SECONDS_PER_WORKER", 1e9)
    monkeypatch.setattr(workers, "Worker", lambda: started.append(1))
    started = []
    assert len(rmlang.run(DOOR, only="qrm", seeds=3)) == 3
    assert not started


def test_a_job_that_cannot_travel_is_trained_here(trained_here, monkeypatch):
    here = trained_here()
    monkeypatch.setattr(
        Payload, "of", lambda spec, plugins: Payload("key", plugins, b"not a pickle", None)
    )
    assert rmlang.run(DOOR, only="qrm", seeds=2, jobs=2).ok
    assert sorted(here) == [0, 1]


def test_a_worker_that_dies_takes_only_its_own_seed(trained_here, monkeypatch):
    trained_here()
    exits = b"cos\n_exit\n(I1\ntR."
    monkeypatch.setattr(Payload, "of", lambda spec, plugins: Payload("key", plugins, exits, None))
    results = rmlang.run(DOOR, only="qrm", seeds=2, jobs=2)
    assert (len(results), results.missing) == (1, 1)
    assert "died" in results.errors[0].message


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("stop", ["ctrl-c", "kill"])
def test_a_run_that_is_stopped_and_resumed_equals_one_that_was_not(tmp_path, stop):
    # One block ends at once, and the other waits at a gate until the run is resumed.
    (tmp_path / "gate.py").write_text(
        "import os, pathlib, time\n"
        "from rmlang.experiment import train as training\n"
        "train = training.train\n"
        "def gated(job, progress):\n"
        "    if job.learn.name == 'jirp':\n"
        "        pathlib.Path(f'waiting-{os.getpid()}').touch()\n"
        "        time.sleep(600)\n"
        "    return train(job, progress)\n"
        "training.train = gated\n"
    )
    options = ["--seeds", "2", "--jobs", "2", "--plugin", "gate", "--out", "out", "--json"]
    with subprocess.Popen(
        [*COMMAND, DOOR, *options],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            wait_until(lambda: len(list(tmp_path.glob("waiting-*"))) == 2)
            wait_until(lambda: len(list(tmp_path.glob("out/runs/[0-9]*"))) == 2)
            children = psutil.Process(process.pid).children(recursive=True)
            if stop == "kill":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGINT)
            output, messages = process.communicate(timeout=60)
        finally:
            process.kill()
    assert children
    wait_until(lambda: not any(map(is_alive, children)))
    if stop == "ctrl-c":
        assert (process.returncode, json.loads(output)["ok"]) == (130, False)
        assert (
            "2 of 4 runs are saved; finish with `rmlang run --resume out --plugin gate`" in messages
        )
        assert "Traceback" not in messages
    assert rmlang.open_run(tmp_path / "out").missing == 2
    assert scores(rmlang.run(resume=tmp_path / "out")) == scores(rmlang.run(DOOR, seeds=2))


def test_a_worker_ends_with_a_killed_parent_where_orphans_keep_their_parents_id():
    program = (
        "import os, time; from rmlang.experiment.executors import worker;"
        "worker = worker.Worker();"
        # As on Windows.
        "worker._call(exec, 'import os; os.getppid = lambda id=os.getppid(): id');"
        "print(worker._call(os.getpid), flush=True); worker._call(time.sleep, 60)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        try:
            worker = psutil.Process(int(parent.stdout.readline()))
        finally:
            parent.kill()
    wait_until(lambda: not is_alive(worker))


def test_a_worker_compiles_a_kernel_only_in_its_turn(monkeypatch):
    def double(number):
        return 2 * number

    double.__module__ = workers.__name__
    kernel = numba.njit(double)
    monkeypatch.setattr(workers, "carry_out", lambda payload, order: [kernel(21)])
    assert workers._train_unless_cold(None, {}) is None
    assert not kernel.signatures
    workers._compile_wanted()
    assert workers._train_unless_cold(None, {}) == [42]


def test_a_cluster_gives_the_same_results():
    distributed = pytest.importorskip("distributed")
    options = {"seeds": 3, "sweep": {"epsilon": [0.1, 0.2]}, "only": "qrm"}
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        remote = rmlang.run(DOOR, cluster=cluster.scheduler_address, **options)
    assert scores(remote) == scores(rmlang.run(DOOR, **options))
