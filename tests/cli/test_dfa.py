import json
import random
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from rmlang.cli.main import main
from rmlang.compiler.formulas.spot.finding import spot_program
from tests.formula_oracles import matches, random_regex, traces

COMMAND = [sys.executable, "-c", "from rmlang.cli.main import entry; entry()"]
SPEC = """
labels { a, b }
advice first = regex { a .* }
advice last for negative = regex { .* b }
"""


@pytest.fixture
def dfa(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spec.rm").write_text(SPEC)

    def run(*arguments, status=0):
        assert main(["dfa", *arguments]) == status
        return capsys.readouterr()[status > 0]

    return run


def test_the_default_output_explains_itself(dfa):
    assert dfa("--ltl", "□(a → ○b)") == (
        "# Understood as: G(a -> X b)\n"
        '# Shortest accepted: "" (1 step)\n'
        '# Shortest rejected: "a" (1 step)\n'
        "# 3 states. On a step that matches no guard, the state stays.\n"
        "advice formula = dfa {\n"
        "  start q0\n"
        "  accept q0\n"
        "\n"
        "  q0 -> q1 on a\n"
        "  q1 -> q0 on b & !a\n"
        "  q1 -> q2 on !b\n"
        "}\n"
    )
    assert "accepts nothing" in dfa("--ltl", "G(F x & F !x)")


def test_json(dfa):
    assert dfa("--regex", ".* a .*", "--json") == dfa("--regex", ".* a .*", "--format", "json")
    assert json.loads(dfa("--regex", ".* a .*", "--json")) == {
        "labels": ["a"],
        "states": 2,
        "start": 0,
        "accept": [1],
        "transitions": [
            {"from": 0, "to": 1, "guard": "a"},
            {"from": 0, "to": 0, "guard": "!a"},
            {"from": 1, "to": 1, "guard": "true"},
        ],
    }


def test_spot_reads_the_hoa_output(dfa):
    rng = random.Random(0)
    cases = [random_regex(rng, 3) for _ in range(20)]
    # With implicit labels, Spot lists each state's targets in the order of the letters.
    rewritten = subprocess.run(
        [spot_program().with_name("autfilt"), "--is-deterministic", "--is-complete", "-His"],
        input="".join(dfa("--regex", text, "--format", "hoa") for text, _ in cases),
        capture_output=True,
        text=True,
        check=True,
    )
    for (_, pattern), hoa in zip(cases, rewritten.stdout.split("--END--")[:-1], strict=True):
        labels = re.findall(r'"(\w)"', hoa)
        states = re.findall(r"State: \d+( \{0\})?\n([\d ]+)", hoa)
        for trace in traces(3):
            state = 0
            for letter in trace:
                column = sum(1 << bit for bit, label in enumerate(labels) if label in letter)
                state = int(states[state][1].split()[column])
            assert bool(states[state][0]) == matches(pattern, trace)


def test_a_formula_is_read_from_a_file(dfa):
    Path("f.ltlf").write_bytes("\ufeff# Deliver.\r\nX[!] a &\r\n  X b\r\n".encode())
    Path("f.txt").write_text("X[!] a & X b")
    expected = dfa("--ltl", "X a & WX b")
    assert dfa("f.ltlf", "--weak-next") == dfa("--ltl-file", "f.txt", "--weak-next") == expected
    assert "f.ltlf:3:3" in dfa("f.ltlf", status=1)
    assert "overwrite" in dfa("f.ltlf", "-o", "f.ltlf", status=2)
    piped = [*COMMAND, "dfa", "--weak-next", "--ltl-file", "-"]
    assert subprocess.check_output(piped, input="X[!] a & X b", text=True) == expected


def test_a_file_of_several_formulas_is_refused(dfa):
    Path("f.ltl").write_text("F a\nG(a -> b)\n")
    assert "a second formula starts here" in dfa("f.ltl", status=1)


def test_a_trace_needs_no_automaton_of_the_whole_formula(dfa):
    goals = " & ".join(f"F g{n}" for n in range(40))
    every = [f"g{n}" for n in range(40)]
    traces = "--trace", ";".join(every), "--trace", ";".join(every[1:])
    assert dfa("--ltl", goals, *traces) == "accept\nreject\n"


def test_traces(dfa):
    assert dfa("--regex", "a .", "--trace", "a, z;", "--trace", "") == "accept\nreject\n"
    assert json.loads(dfa("spec.rm", "last", "--trace", "a; b", "--json")) == {
        "traces": [{"trace": "a; b", "accepted": True}]
    }
    assert "unknown label `c`" in dfa("spec.rm", "last", "--trace", "c", status=1)


def test_a_file_gives_all_its_advice_or_the_one_named(dfa):
    assert dfa("spec.rm") == dfa("spec.rm", "first") + "\n" + dfa("spec.rm", "last")
    assert "advice last for negative = dfa {" in dfa("spec.rm", "last")
    assert "first, last" in dfa("spec.rm", "--format", "dot", status=1)
    assert "did you mean `last`?" in dfa("spec.rm", "lst", status=1)


@pytest.mark.parametrize(("name", "opening"), [("x.svg", "<svg"), ("x.dot", "digraph"), ("x", "#")])
def test_the_output_file_chooses_the_format(dfa, name, opening):
    assert dfa("--regex", "a", "-o", name) == ""
    assert Path(name).read_text().startswith(opening)


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["spec.rm", "--ltl", "a"],
        ["spec.rm", "-o", "./spec.rm"],
        ["--regex", "a", "--set", "n=1"],
        ["spec.rm", "--weak-next"],
        ["f.ltl", "first"],
    ],
)
def test_bad_usage(dfa, arguments):
    assert "usage:" in dfa(*arguments, status=2)


@pytest.mark.parametrize("arguments", [["spec.rm"], ["--ltl", "F a"]])
def test_numba_is_not_imported(dfa, arguments):
    command = [COMMAND[0], "-X", "importtime", *COMMAND[1:], "dfa", *arguments]
    imports = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert "rmlang.model.dfa" in imports
    assert "numba" not in imports


def test_ctrl_c_stops_a_translation_and_leaves_no_process():
    spot_program()  # A fetch would be the busy child.
    with subprocess.Popen([*COMMAND, "dfa", "--ltl", "F(a & X[25] b)"]) as process:
        parent = psutil.Process(process.pid)
        while not (busy := [one for one in parent.children() if one.cpu_times().user > 0.3]):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not busy[0].is_running()


@pytest.mark.parametrize("arguments", [["x.png"], ["x.PDF"], ["x.jpg", "--format", "svg"]])
def test_a_picture_that_cannot_be_written_is_refused(dfa, arguments):
    assert ".svg" in dfa("--regex", "a", "-o", *arguments, status=2)
    assert not Path(arguments[0]).exists()
