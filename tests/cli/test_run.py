import csv
import io
import json
import sys
from pathlib import Path

import pytest

from rmlang.cli import progress
from rmlang.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"
DOOR = str(EXAMPLES / "door.rm")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_default_run_prints_its_story_and_saves_a_folder(capsys):
    assert main(["run", DOOR]) == 0
    out, err = capsys.readouterr()
    assert out.split("\n")[0].split()[:5] == ["learn", "task", "value", "optimum", "solved_at"]
    for part in "hypothesis of 1 state", "machine learned {", "Equivalent to `loot`", "@":
        assert part in out
    assert "\x1b" not in out + err
    folder = Path("runs", "door-1")
    assert str(folder / "report.html") in err
    assert {path.name for path in folder.iterdir()} == {
        *("experiment.json", "spec", "runs", "result.json"),
        *("curves.csv", "curves.svg", "curves.pdf", "report.html"),
    }
    assert (folder / "runs" / "2-jirp-loot-seed0" / "machine.rm").read_text().startswith("machine")


def test_the_json_is_what_the_folder_holds(capsys):
    flags = "--only jirp --steps 1e4 --seeds 2 --seed 7 --sweep epsilon=0.1,.2 --out o --json"
    assert main(["run", DOOR, *flags.split()]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["format"], printed["ok"], printed["folder"]) == (1, True, "o")
    assert printed["runs"] == json.loads(Path("o/result.json").read_text())["runs"]
    first = printed["runs"][0]
    assert first.keys() >= {"learn", "algorithm", "task", "solved_at", "dropped_advice", "set"}
    assert first["machine"].keys() >= {"states", "equivalent", "minimal", "assumes"}
    with Path("o/curves.csv").open() as file:
        ends = [row for row in csv.DictReader(file) if row["step"] == "10000"]
    assert [(int(row["seed"]), float(row["epsilon"]), float(row["value"])) for row in ends] == [
        (run["seed"], run["settings"]["epsilon"], run["value"]) for run in printed["runs"]
    ]
    assert [run["seed"] for run in printed["runs"]] == [7, 8, 7, 8]


def test_a_run_that_stops_early_keeps_what_it_learned(capsys):
    text = (EXAMPLES / "mining.rm").read_text().replace("noise = spread", "noise = 0.001")
    Path("narrow.rm").write_text(text)
    assert main(["run", "narrow.rm", "--json", "--out", "o"]) == 1
    out, err = capsys.readouterr()
    printed = json.loads(out)
    (run,) = printed["runs"]
    assert not printed["ok"]
    assert run["steps"] < 300_000
    assert run["machine"]["states"] >= 1
    assert run["failure"]["message"] in [one["message"] for one in printed["diagnostics"]]
    assert run["failure"]["message"] in err
    assert main(["run", "--resume", "o"]) == 1
    assert "narrow.rm:" in capsys.readouterr().err


def test_report_rebuilds_all_that_is_derived(capsys):
    assert main(["run", DOOR, "--out", "o"]) == 0
    names = "report.html", "curves.svg", "curves.csv", "result.json"
    before = {name: Path("o", name).read_text(encoding="utf-8") for name in names}
    for name in names:
        Path("o", name).unlink()
    assert main(["report", "o"]) == 0
    assert {name: Path("o", name).read_text(encoding="utf-8") for name in names} == before
    assert main(["report", "."]) == 1
    assert "such as o" in capsys.readouterr().err


@pytest.mark.parametrize(
    "flags",
    [
        [],
        [DOOR, "--seeds", "0"],
        [DOOR, "--steps", "many"],
        [DOOR, "--sweep", "epsilon"],
        [DOOR, "--sweep", "a=1", "--sweep", "a=2"],
        [DOOR, "--sweep", "a=1", "--set", "a=2"],
        [DOOR, "--no-save", "--out", "o"],
    ],
)
def test_bad_usage(flags, tmp_path):
    assert main(["run", *flags]) == 2
    assert not list(tmp_path.iterdir())


def test_a_terminal_gets_a_bar_that_is_wiped(monkeypatch, tmp_path):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "_FIRST_SECONDS", 0)
    monkeypatch.setattr(progress, "_REDRAW_SECONDS", 0)
    assert main(["run", DOOR, "--no-save", "--jobs", "1"]) == 0
    assert " 50%  1/2 runs" in terminal.getvalue()
    assert terminal.getvalue().endswith("\r\x1b[K")
    assert not list(tmp_path.iterdir())
