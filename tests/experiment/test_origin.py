"""All the runs of an experiment come from one environment, on resuming and on a cluster."""

import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

import rmlang
from rmlang import RmlangError
from rmlang.experiment.executors.payload import Payload
from rmlang.experiment.provenance import Plugins, fingerprint_of

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")

OWN = "learn qlearning { task = environment; memory = none; steps = 300; seeds = 2 }"
TILL = """
import gymnasium
from prices import PRICE

class Till(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(1)
    def reset(self, *, seed=None, options=None):
        return 0, {}
    def step(self, action):
        return 0, PRICE, True, False, {}

gymnasium.register("Till-v0", Till)
"""


@pytest.fixture
def till(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("till.py").write_text(TILL)
    Path("prices.py").write_text("PRICE = 1")
    Path("till.rm").write_text(f'environment gymnasium {{ id = "Till-v0" }}\n{OWN}')
    yield
    del sys.modules["prices"], gymnasium.registry["Till-v0"]


def lake(label=None, **options):
    return rmlang.from_gymnasium(gymnasium.make("FrozenLake-v1", **options), label, OWN)


def test_an_edited_plugin_is_imported_again_and_does_not_resume(till):
    assert rmlang.run("till.rm", plugins="till.py", out="out")[0].value == 1
    assert rmlang.run(resume="out", plugins=["till"]).ok
    Path("prices.py").write_text("PRICE = 20")
    with pytest.raises(RmlangError, match="`prices` was changed after out began"):
        rmlang.run(resume="out", plugins=["till.py"])
    assert rmlang.run("till.rm", plugins=["till.py"])[0].value == 20


def test_a_worker_refuses_other_code_than_the_senders(till):
    sent = Plugins.load(["till.py"])
    spec = rmlang.load("till.rm")
    named, unnamed = (
        Payload.of(spec, one, fingerprint_of(spec)) for one in (sent, Plugins((), {}))
    )
    assert named.unpack().learns
    Path("prices.py").write_text("PRICE = 20")
    with pytest.raises(RmlangError, match="another version of the plugin `prices`"):
        named.unpack()
    with pytest.raises(RmlangError, match="behaves differently in a worker"):
        unnamed.unpack()


def test_a_plugin_that_a_worker_lacks_is_an_error_that_can_travel():
    with pytest.raises(RmlangError, match="no plugin file") as caught:
        Plugins.load(["absent.py"])
    assert caught.value.__cause__.__cause__ is None
    with pytest.raises(RmlangError, match=r"(?s)no plugin file.*in a worker"):
        Payload("key", Plugins(["absent.py"], {}), b"", None).unpack()


@pytest.mark.parametrize("label", [None, lambda info: None], ids=["model", "stepped"])
def test_a_rebuilt_spec_resumes_only_on_the_same_environment(label, tmp_path):
    whole = rmlang.run(lake(label), out=tmp_path)
    shutil.rmtree(next(tmp_path.glob("runs/2-*")))
    with pytest.raises(RmlangError, match="not those that"):
        rmlang.run(lake(label, is_slippery=False), resume=tmp_path)
    with pytest.raises(RmlangError, match=r"rmlang.run\(spec, resume="):
        rmlang.run(lake(label), resume=tmp_path, seeds=3)
    resumed = rmlang.run(lake(label), resume=tmp_path)
    assert [run.curve for run in resumed] == [run.curve for run in whole]


def test_the_command_line_sends_such_a_folder_back_to_python(tmp_path):
    rmlang.run(lake(), out=tmp_path)
    command = [sys.executable, "-m", "rmlang", "run", "--resume", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "rmlang.run(spec, resume=" in done.stderr
