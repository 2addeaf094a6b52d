from pathlib import Path

import pytest

import rmlang
from rmlang.cli.main import main


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def here():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize(
    ("arguments", "files"),
    [
        ([], ["deliver.rm", "world.rm"]),
        (["office/patrol.rm"], ["patrol.rm", "world.rm"]),
        (["office"], ["deliver.rm", "errands.rm", "formula.rm", "patrol.rm", "world.rm"]),
        (["vault"], ["vault.py", "vault.rm"]),
        (["train_sb3"], ["gems.rm", "train_sb3.py"]),
    ],
)
def test_an_example_comes_with_what_it_reads(arguments, files):
    assert main(["init", *arguments]) == 0
    assert here() == files


def test_examples_share_an_unchanged_import():
    assert main(["init", "patrol"]) == main(["init"]) == 0
    assert rmlang.load("world.rm").mdp.states == 108


def test_nothing_is_overwritten_or_half_copied(capsys):
    Path("world.rm").write_text("mine")
    assert main(["init"]) == 1
    assert (here(), Path("world.rm").read_text()) == (["world.rm"], "mine")
    assert "world.rm is already here" in capsys.readouterr().err


def test_an_unknown_name_lists_the_examples(capsys):
    assert main(["init", "lkae"]) == 1
    message = capsys.readouterr().err
    assert "office/deliver" in message and "did you mean `lake`" in message
    assert not here()
