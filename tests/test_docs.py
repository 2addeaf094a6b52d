"""The docs are run. `rm` blocks compile, `python` blocks run, and `console` blocks print what they
show. An `rm` block that starts with `# NAME.rm` is saved under that name."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import rmlang
from rmlang.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def comparable(text):
    """Lines, but for wall times and the spacing of columns."""
    lines = (re.sub(r"(?<=  )\d+\.\d\d(?=  |$)", "", line) for line in text.splitlines())
    return [" ".join(line.split()) for line in lines if line.strip()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_runs(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for kind, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if kind == "rm":
            if name := re.match(r"# (\S+\.rm)\n", text):
                Path(name[1]).write_text(text, encoding="utf-8")
            rmlang.loads(text)
        elif kind == "python":
            exec(text, {})
        elif kind == "console":
            for command, shown in re.findall(r"^\$ rmlang (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                capsys.readouterr()
                assert main(shlex.split(command)) == 0, command
                printed = iter(comparable(capsys.readouterr().out))
                for line in comparable(shown):
                    assert line == "…" or line in printed, f"`{command}` did not print: {line}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub("`.*?`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").rglob("*.rm")), ids=lambda path: path.name
)
def test_each_example_runs(path, capsys):
    plugin = ["--plugin", str(path.with_suffix(".py"))] * path.with_suffix(".py").exists()
    command = (
        ["run", "--steps", "2000", "--no-save"] if "\nlearn" in path.read_text() else ["check"]
    )
    assert main([*command, str(path), *plugin]) == 0
    assert capsys.readouterr().out
