"""A plugin's runs are the same in workers, on a cluster, and after a kill."""

import shutil
import subprocess
import sys
import time

import pytest

import rmlang
from rmlang.experiment import train as training
from rmlang.experiment.executors.worker import Worker
from tests.plugin_helpers import EXAMPLES, scores

SPEC = """
import "shop.rm"
defaults { steps = 1500; seeds = 2 }
learn sarsa {}
learn textbook_jirp { inference = rpni }
learn jirp { inference = rpni }
"""
PLUGINS = [str(EXAMPLES / f"{name}.py") for name in ("sarsa", "textbook_jirp", "state_merging")]
OPTIONS = {"plugins": PLUGINS, "sweep": {"alpha": [0.1, 0.4]}}


@pytest.fixture
def spec(tmp_path):
    shutil.copy(EXAMPLES / "shop.rm", tmp_path)
    (tmp_path / "all.rm").write_text(SPEC)
    return tmp_path / "all.rm"


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def test_workers_give_the_runs_of_one_process(spec, monkeypatch):
    alone, done, train, send = rmlang.run(spec, jobs=1, **OPTIONS), [], training.train, Worker.train

    def held_back(job, progress):
        wait_until(lambda: len(done) == len(alone) - 1)
        return train(job, progress)

    def counted(*arguments):
        done.append(send(*arguments))
        return done[-1]

    monkeypatch.setattr(training, "train", held_back)
    monkeypatch.setattr(Worker, "train", counted)
    assert scores(rmlang.run(spec, jobs=2, **OPTIONS)) == scores(alone)


def test_a_cluster_gives_the_runs_of_one_process(spec):
    distributed = pytest.importorskip("distributed")

    @rmlang.inference("local")
    def local(episodes):
        """It is in no module, as if a notebook had defined it."""
        return rmlang.infer(episodes, method="rpni")

    spec.write_text(SPEC + "learn again = textbook_jirp { inference = local }")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        remote = rmlang.run(spec, cluster=cluster.scheduler_address, **OPTIONS)
    assert remote.ok and scores(remote) == scores(rmlang.run(spec, jobs=1, **OPTIONS))


def test_a_killed_sweep_resumes_to_the_same_results(spec, tmp_path):
    # The third run waits at a gate, until the process is killed.
    (tmp_path / "gate.py").write_text(
        "import time\n"
        "from rmlang.experiment import train as training\n"
        "train, jobs = training.train, []\n"
        "def gated(job, progress):\n"
        "    jobs.append(job)\n"
        "    time.sleep(600 * (len(jobs) > 2))\n"
        "    return train(job, progress)\n"
        "training.train = gated\n"
    )
    flags = [f"--plugin={one}" for one in (*PLUGINS, "gate")]
    command = [sys.executable, "-m", "rmlang", "run", spec, "--sweep=alpha=0.1,0.4", "--jobs=1"]
    with subprocess.Popen([*command, "--out=out", *flags], cwd=tmp_path) as process:
        try:
            wait_until(lambda: len(list(tmp_path.glob("out/runs/[0-9]*"))) == 2)
        finally:
            process.kill()
    assert rmlang.open_run(tmp_path / "out").missing == 6
    resumed = rmlang.run(resume=tmp_path / "out", plugins=PLUGINS)
    assert scores(resumed) == scores(rmlang.run(spec, jobs=1, **OPTIONS))
