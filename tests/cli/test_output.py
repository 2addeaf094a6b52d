"""Output never replaces a command's input, and a failure to write it is explained."""

import subprocess
import sys
from pathlib import Path

import pytest

from rmlang.cli.main import main

DOOR = str(Path(__file__).parents[2] / "examples" / "door.rm")


@pytest.mark.parametrize(
    "command",
    ["convert t.txt -o ./t.txt", "dfa main.rm -o part.svg", "show part.svg -o part.svg"],
)
def test_no_command_overwrites_what_it_reads(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = {
        "t.txt": "0\n[1]\n(0,1,'a',ConstantRewardFunction(1))\n",
        "main.rm": 'import "part.svg"',
        "part.svg": "labels { a }; advice hint = regex { a }",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    assert main(command.split()) == 2
    assert "would overwrite" in capsys.readouterr().err
    assert {name: Path(name).read_text() for name in files} == files


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["check", DOOR], ["check", DOOR, "--json"]])
def test_a_full_disk_is_no_traceback(arguments):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "rmlang", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.strip() == "error: cannot write the output: No space left on device"


def test_running_a_run_folder_points_to_resume(capsys):
    assert main(["run", str(Path(__file__).parents[1] / "files" / "format-1")]) == 1
    assert "rmlang run --resume" in capsys.readouterr().err
