"""Finding, fetching and running Spot. Fetches go to a channel that the tests serve themselves."""

import hashlib
import http.server
import io
import json
import os
import signal
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest

import rmlang
from rmlang import limits
from rmlang.compiler.formulas.spot import process
from rmlang.compiler.formulas.spot.finding import FETCHED_VERSION, spot_program

COMMAND = [sys.executable, "-m", "rmlang", "dfa", "--ltl", "F a", "--trace", "; a"]


@pytest.fixture
def fresh_spot():
    process.stop()
    yield
    process.stop()


def test_an_explosion_is_refused_and_the_next_formula_works(fresh_spot, monkeypatch):
    monkeypatch.setattr(limits, "TRANSLATION_SECONDS", 1)
    with pytest.raises(rmlang.RmlangError, match="limit of 1 seconds"):
        rmlang.ltl("F(a & X[25] b)")
    with pytest.raises(rmlang.RmlangError, match="limit of 20,000"):
        rmlang.ltl("X[1000000000] a")
    assert rmlang.ltl("F a").states == 2


def test_memory_is_limited(fresh_spot, monkeypatch):
    monkeypatch.setattr(limits, "TRANSLATION_MEMORY", 90_000_000)
    monkeypatch.setattr(limits, "TRANSLATION_SECONDS", 60)
    with pytest.raises(rmlang.RmlangError, match="90,000,000 bytes of memory"):
        rmlang.ltl("F(a & X[25] b)")


def test_text_that_spot_refuses_does_not_hang():
    with pytest.raises(rmlang.RmlangError, match="cannot read"):
        process.translate("p0 U U", None)
    assert rmlang.ltl("F a").states == 2


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(4) as pool:
        sizes = pool.map(lambda count: rmlang.ltl(f"X[{count}] a").states, range(20))
    assert list(sizes) == list(range(3, 23))


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def write_channel(folder, program):
    """A `spot` that runs the real one, and that depends on a package which must not be fetched."""
    about = {"version": FETCHED_VERSION, "build": "0", "build_number": 0, "subdir": "noarch"}
    index = {"name": "spot", "depends": ["graphviz"], **about}
    files = {
        "bin/ltlf2dfa": f'#!/bin/sh\nexec "{program}" "$@"\n',
        "info/index.json": json.dumps(index),
        "info/files": "bin/ltlf2dfa\n",
    }
    (noarch := folder / "conda-forge" / "noarch").mkdir(parents=True)
    package = noarch / f"spot-{FETCHED_VERSION}-0.tar.bz2"
    with tarfile.open(package, "w:bz2") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text.encode()), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    packages = {
        package.name: {**index, "sha256": hashlib.sha256(package.read_bytes()).hexdigest()},
        f"graphviz-{FETCHED_VERSION}-0.tar.bz2": {"name": "graphviz", "depends": [], **about},
    }
    (noarch / "repodata.json").write_text(json.dumps({"packages": packages}))


@pytest.fixture
def machine(tmp_path):
    """The environment of a machine without Spot, and the server of its channel."""
    write_channel(tmp_path / "channel", spot_program())
    downloads, asked, may_answer = [], threading.Event(), threading.Event()
    may_answer.set()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path.endswith(".tar.bz2"):
                downloads.append(self.path)
                asked.set()
                may_answer.wait()
            super().do_GET()

        def log_message(self, *_):
            pass

    handler = partial(Handler, directory=tmp_path / "channel")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        environment = os.environ | {
            "PATH": str(tmp_path / "bin"),
            "HOME": str(tmp_path),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
            "CONDA_CHANNEL_ALIAS": f"http://127.0.0.1:{server.server_port}/",
            "NO_PROXY": "127.0.0.1",
        }
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        start = partial(subprocess.Popen, env=environment, **pipes)
        yield SimpleNamespace(start=start, downloads=downloads, asked=asked, may_answer=may_answer)
        may_answer.set()
        server.shutdown()


def test_workers_that_start_together_fetch_once(machine, tmp_path):
    script(tmp_path / "bin" / "ltlf2dfa", "echo 'ltlf2dfa, version 2.0'")
    workers = [machine.start(COMMAND) for _ in range(3)]
    printed, said = zip(*(worker.communicate() for worker in workers), strict=True)
    assert printed == ("accept\n",) * 3
    (line,) = "".join(said).splitlines()
    assert line.startswith(f"Fetching Spot {FETCHED_VERSION} from conda-forge into {tmp_path}")
    assert machine.start(COMMAND).communicate() == ("accept\n", "")
    assert len(machine.downloads) == 1


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_fetch_is_done_again(machine, how):
    machine.may_answer.clear()
    first = machine.start(COMMAND)
    assert machine.asked.wait(60)
    first.send_signal(how)
    assert "Traceback" not in first.communicate()[1]
    machine.may_answer.set()
    assert machine.start(COMMAND).communicate()[0] == "accept\n"


def test_a_failed_fetch_says_how_to_install_spot(machine, tmp_path):
    next((tmp_path / "channel").rglob("*.tar.bz2")).unlink()
    worker = machine.start(COMMAND)
    _, said = worker.communicate()
    assert worker.returncode == 1
    assert "could not be fetched" in said
    assert "conda install -c conda-forge spot" in said
    assert len(said.splitlines()) < 12


def test_spot_on_the_path_is_used(machine, tmp_path):
    script(tmp_path / "bin" / "ltlf2dfa", f'exec "{spot_program()}" "$@"')
    assert machine.start(COMMAND).communicate() == ("accept\n", "")
    assert not machine.downloads


def test_without_the_extra_nothing_is_fetched_and_only_ltl_fails(machine):
    code = "import sys, rmlang.cli.main as cli; sys.modules['rattler'] = None; cli.entry()"
    _, said = machine.start([sys.executable, "-c", code, *COMMAND[3:]]).communicate()
    assert "the `ltl` extra" in said
    assert "conda install -c conda-forge spot" in said
    regex = [sys.executable, "-c", code, "dfa", "--regex", "a", "--trace", "a"]
    assert machine.start(regex).communicate() == ("accept\n", "")
    assert not machine.downloads
