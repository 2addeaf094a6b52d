"""Damaged specs give a spec or a diagnostic, and nothing else. RMLANG_FUZZ sets the rounds."""

import contextlib
import os
import random
import re
from pathlib import Path

import pytest

from rmlang import limits
from rmlang.compiler.specs import compile_spec
from rmlang.diagnostics import RmlangError, Source
from rmlang.files.text import read_text
from rmlang.learning.algorithms.catalogue import catalogue
from rmlang.syntax.parsing import parse_ltl, parse_regex
from rmlang.syntax.traces import parse_trace

ROUNDS = int(os.environ.get("RMLANG_FUZZ", "100"))
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").rglob("*.rm"))
PIECE = re.compile(r'"""|"[^"\n]*"|[\w.]+|->|[=!<>]=|\s+|.')
SPARE = [
    *"{}()[],;:=!&|+-*/%.\"'#\n\t\0→▷é😀",
    *["..", "//", "=>", "0", "-1", "0.5", "1e9", "1e308", '""', '"""', "any", "true", "none"],
    *["if", "then", "else", "in", "old(x)", "min(1, 2)", "uniform(0, 1)", "at", "do", "action"],
    *["normal(0, 1)", "bernoulli(0.5)"],
    *["[1]", "1 / 0", 'info("k")', "observation[0]", "otherwise", "F", "G", "U", "X", "WX", "a"],
]


def damaged(text, draw):
    pieces = PIECE.findall(re.sub(r"(?m)^#.*\n", "", text))
    for _ in range(draw.choice([1, 1, 1, 2, 4])):
        at = draw.randrange(len(pieces))
        # A word for a word mostly parses, and so gets as far as the compiler.
        alike = [one for one in pieces + SPARE if one[0].isalnum() == pieces[at][0].isalnum()]
        change = draw.choice([[], [draw.choice(SPARE), pieces[at]], *[[draw.choice(alike)]] * 3])
        pieces[at : at + 1] = change
    return "".join(pieces)


@contextlib.contextmanager
def only_diagnostics(text):
    try:
        yield
    except RmlangError as failure:
        assert str(failure).startswith("error: "), text
    except Exception as failure:
        raise AssertionError(text) from failure


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_damaged_specs(path, monkeypatch):
    monkeypatch.setattr(limits, "WORLD_STATES", 2000)
    monkeypatch.setattr(limits, "AUTOMATON_STATES", 200)
    draw = random.Random(path.stem)
    for _ in range(ROUNDS):
        text = damaged(path.read_text(encoding="utf-8"), draw)
        with only_diagnostics(text):
            compile_spec(Source(str(path), text), read_text, {}, lambda _: None, catalogue)


def test_random_formulas_and_traces():
    draw = random.Random(0)
    for _ in range(10 * ROUNDS):
        text = draw.choice(["", " "]).join(draw.choices(SPARE, k=draw.randrange(8)))
        for parse in (parse_ltl, parse_regex, lambda source: parse_trace(source.text, ["a"])):
            with only_diagnostics(text):
                parse(Source("text", text))
