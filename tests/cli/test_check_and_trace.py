import json
import subprocess
import sys
from pathlib import Path

import pytest

from rmlang.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def rmlang(capsys, monkeypatch):
    monkeypatch.chdir(EXAMPLES)

    def call(*argv):
        status = main(argv)
        return status, *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    "argv",
    [
        ["check", "office/deliver.rm"],
        ["check", "keys.rm"],
        ["trace", "office/patrol.rm", "A; ; B; C; D"],
        ["trace", "mining.rm", "tools; gold; market"],
        ["trace", "shop.rm", "--actions", "order; serve; close; order"],
    ],
    ids=" ".join,
)
def test_output(rmlang, argv, snapshot):
    status, out, _ = rmlang(*argv)
    assert status == 0
    assert out == snapshot


def test_check_prints_one_json_object(rmlang):
    status, out, _ = rmlang("check", "office/deliver.rm", "--set", "slippery=0.1", "--json")
    report = json.loads(out)
    assert (status, report["ok"], report["states"], report["diagnostics"]) == (0, True, 108, [])
    assert report["machines"]["deliver"]["states"] == 6
    assert report["machines"]["deliver"]["optimum"] == pytest.approx(0.124458285, abs=1e-8)


@pytest.mark.parametrize(
    ("argv", "status", "message"),
    [
        (["check", "missing.rm"], 1, "missing.rm"),
        (["trace", "door.rm", "tresure"], 1, "unknown label `tresure`"),
        (["trace", "door.rm", "--actions", "up; grap"], 1, "unknown action `grap`"),
        (["trace", "door.rm"], 2, "either a TRACE or --actions"),
        (["check", "door.rm", "--set", "oops"], 2, "NAME=VALUE"),
    ],
)
def test_failures_have_a_status_and_a_message_as_text_or_json(rmlang, argv, status, message):
    got, out, err = rmlang(*argv)
    assert (got, out) == (status, "")
    assert message in err
    got, out, _ = rmlang(*argv, "--json")
    report = json.loads(out)
    assert (got, report["ok"]) == (status, False)
    assert message in report["diagnostics"][0]["message"]


@pytest.mark.parametrize(
    "argv", [["--help"], ["run", "--help"], ["check", "bad.rm"], ["run", "bad.rm"]]
)
def test_help_and_syntax_errors_do_not_import_numba(argv, tmp_path):
    (tmp_path / "bad.rm").write_text("machine m { start }")
    command = [sys.executable, "-X", "importtime", "-m", "rmlang", *argv]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert "rmlang.cli.main" in imports
    assert "numba" not in imports
