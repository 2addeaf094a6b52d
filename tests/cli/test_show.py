import json
from pathlib import Path
from xml.etree import ElementTree

from rmlang.cli.main import main

DOOR = str(Path(__file__).parents[2] / "examples" / "door.rm")


def test_shows_everything_or_one_thing(capsys):
    assert main(["show", DOOR]) == 0
    everything = capsys.readouterr().out
    assert everything.startswith("@ . . # . .\n")
    assert main(["show", DOOR, "loot"]) == 0
    machine = capsys.readouterr().out
    assert "searching -> rich on treasure reward 1" in machine
    assert everything.endswith(f"\n\n{machine}")


def test_an_unknown_name_gets_a_suggestion(capsys):
    assert main(["show", DOOR, "lot"]) == 1
    assert "did you mean `loot`?" in capsys.readouterr().err


def test_draws_svg(tmp_path, capsys):
    picture = tmp_path / "door.svg"
    assert main(["show", DOOR, "-o", str(picture), "--json"]) == 0
    assert [part["name"] for part in json.loads(capsys.readouterr().out)["parts"]] == [
        "world",
        "loot",
    ]
    shown = set(ElementTree.parse(picture).getroot().itertext())
    assert {"world (25 states)", "machine loot (2 states)", "treasure", "rich"} <= shown


def test_svg_never_overwrites_another_kind_of_file(tmp_path):
    spec = tmp_path / "mine.rm"
    spec.write_text("labels { a }")
    assert main(["show", DOOR, "-o", str(spec)]) == 2
    assert spec.read_text() == "labels { a }"


def test_says_so_when_it_shows_only_some_label_sets(tmp_path, capsys):
    spec = tmp_path / "many.rm"
    body = "regex { a b c d e f g h i }"
    spec.write_text(f"labels {{ a, b, c, d, e, f, g, h, i }}\nmachine x = {body}")
    assert main(["show", str(spec)]) == 0
    assert capsys.readouterr().out.startswith("# Shown for 10 sets of its labels")
