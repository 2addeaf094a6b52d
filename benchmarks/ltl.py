"""LTL to DFA, beside ltlf2dfa (which runs MONA), Spot's own program and MONA itself."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ltlf2dfa.base import MonaProgram
from ltlf2dfa.parser.ltlf import LTLfParser

import rmlang
from benchmarks.harness import RMLANG, Figure, seconds, within
from rmlang.compiler.formulas.spot.finding import spot_program
from rmlang.compiler.formulas.standalone import read_ltl
from rmlang.compiler.formulas.text import formula_text
from rmlang.views.automata.diagrams import dfa_dot

PEER_SECONDS = 30


def _sequence(goals: int) -> str:
    return "".join(f"F(g{n} & " for n in range(1, goals)) + f"F(g{goals}" + ")" * goals


def _safe_sequence(goals: int) -> str:
    return "".join(f"(!h) U (g{n} & X(" for n in range(1, goals)) + "(!h) U z" + "))" * (goals - 1)


# Written so that both tools read them alike: `X` is strong, and there is no `W`.
PATTERNS = {
    "absence": "G(!a)",
    "existence": "F(a)",
    "absence after": "G(q -> G(!a))",
    "absence between": "G((q & (!r) & F(r)) -> ((!a) U r))",
    "existence before": "((!r) U (a & (!r))) | G(!r)",
    "precedence": "((!b) U a) | G(!b)",
    "response": "G(a -> F(b))",
    "response between": "G((q & (!r) & F(r)) -> ((a -> ((!r) U (b & (!r)))) U r))",
    "alternate response": "G(a -> X((!a) U b))",
    "chain response": "G(a -> X(b))",
    "response chain": "G(a -> F(b & X(F(c))))",
    "precedence chain": "F(a) -> ((!a) U (b & (!a) & X((!a) U c)))",
    "co-existence": "F(a) <-> F(b)",
    "deadline": "G(a -> (b | X(b | X(b | X(b)))))",
    "delay": "F(a & X(X(X(X(b)))))",
    "three responses": " & ".join(f"G(a{n} -> F(b{n}))" for n in range(3)),
    "visit four": " & ".join(f"F(g{n})" for n in range(4)),
    "visit five safely": " & ".join([*(f"F(g{n})" for n in range(5)), "G(!h)"]),
    "sequence of four": _sequence(4),
    "sequence of six": _sequence(6),
    "safe sequence of three": _safe_sequence(3),
}


def measure() -> list[Figure]:
    parser = LTLfParser()
    spot_program()  # A fetch is no part of the time.
    # Both sides go from text to DOT with simplified guards. Our first time includes start-up.
    ours = _times(lambda text: dfa_dot(rmlang.ltl(text)))
    theirs = _times(lambda text: parser(text).to_dfa())
    bare = _times(lambda text: parser(text).to_dfa(mona_dfa_out=True))
    ratio = sum(theirs) / sum(ours)
    least = min(other / own for own, other in zip(ours[1:], theirs[1:], strict=True))

    command = [RMLANG, "dfa", "--ltl", PATTERNS["response"]]
    traced = [sys.executable, "-X", "importtime", *command]
    numba = "numba" in subprocess.run(traced, check=True, capture_output=True, text=True).stderr
    return [
        Figure(
            f"{len(PATTERNS)} LTL patterns to DFAs, against ltlf2dfa",
            f"{sum(ours):.3f} s against {sum(theirs):.2f} s ({ratio:.0f}×)",
            "at least 5×",
            ratio >= 5,
        ),
        Figure("After the first pattern, the least gain on any one", f"{least:.1f}×"),
        Figure(
            "The same patterns, when ltlf2dfa only passes on MONA's output", f"{sum(bare):.2f} s"
        ),
        Figure(
            "`rmlang dfa --ltl`, start to finish",
            f"{seconds(*command):.2f} s, {'with' if numba else 'without'} Numba",
            "without Numba",
            not numba,
        ),
        *(
            figure
            for name, text in _large_formulas().items()
            for figure in _large(name, text, parser)
        ),
    ]


def _large_formulas() -> dict[str, str]:
    """Their plain `X` is weak, as in Spot. `LTL_FILES` names a folder of `.ltlf` files."""
    if folder := os.environ.get("LTL_FILES"):
        return {path.stem: path.read_text() for path in sorted(Path(folder).glob("*.ltlf"))}
    return {
        "chain of 13 untils": " U ".join(f"p{n}" for n in range(13)),
        "11 goals in any order, safely": " & ".join(["G(p)", *(f"F(g{n})" for n in range(11))]),
    }


def _large(name: str, text: str, parser: Callable[[str], Any]) -> list[Figure]:
    states = rmlang.ltl(text, weak_next=True).states
    to_dfa = _median(lambda: rmlang.ltl(text, weak_next=True))
    to_dot = _median(lambda: dfa_dot(rmlang.ltl(text, weak_next=True)))
    spot = seconds(spot_program(), "-H", "-f", text)

    plain = formula_text(read_ltl(text, weak_next=True))
    with tempfile.NamedTemporaryFile("w") as program:
        print(MonaProgram(parser(plain)).mona_program(), file=program, flush=True)
        mona = seconds("mona", "-q", "-u", "-w", program.name)
    peer = within(PEER_SECONDS, lambda: _median(lambda: parser(plain).to_dfa(), repeats=1))
    over, gain = "" if peer else "over ", (peer or PEER_SECONDS) / to_dot
    return [
        Figure(
            f"{name} ({states:,} states) to a DFA; Spot's process; MONA's",
            f"{to_dfa * 1e3:.0f} ms; {spot * 1e3:.0f} ms; {mona * 1e3:.0f} ms",
            "at most 1.5 × Spot's + 30 ms",
            to_dfa <= 1.5 * spot + 0.03,
        ),
        Figure(
            f"{name} to DOT, against ltlf2dfa",
            f"{to_dot:.3f} s against {over}{peer or PEER_SECONDS:.2f} s ({over}{gain:.0f}×)",
            "at least 2×",
            gain >= 2,
        ),
    ]


def _median(work: Callable[[], object], repeats: int = 5) -> float:
    return statistics.median(timeit.repeat(work, "gc.enable()", number=1, repeat=repeats))


def _times(translate: Callable[[str], str]) -> list[float]:
    times = []
    for name, text in PATTERNS.items():
        started = time.perf_counter()
        automaton = translate(text)
        times.append(time.perf_counter() - started)
        if "->" not in automaton:
            raise RuntimeError(f"no automaton came out for the {name} pattern")
    return times
