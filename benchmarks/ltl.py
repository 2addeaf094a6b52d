"""LTL to DFA, beside ltlf2dfa (which runs MONA), on specification patterns."""

import subprocess
import sys
import time
from collections.abc import Callable

lazy from ltlf2dfa.parser.ltlf import LTLfParser

import rmlang
from benchmarks.harness import RMLANG, Figure, seconds
lazy from rmlang.views.diagrams import dfa_dot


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
            f"{sum(ours):.2f} s against {sum(theirs):.2f} s ({ratio:.0f}×)",
            "at least 2×",
            ratio >= 2,
        ),
        Figure("After the first pattern, the least gain on any one", f"{least:.1f}×"),
        Figure(
            "After the first pattern, against ltlf2dfa when it only passes on MONA's output",
            f"{sum(ours[1:]):.2f} s against {sum(bare[1:]):.2f} s",
        ),
        Figure(
            "`rmlang dfa --ltl`, start to finish",
            f"{seconds(*command):.2f} s, {'with' if numba else 'without'} Numba",
            "without Numba",
            not numba,
        ),
    ]


def _times(translate: Callable[[str], str]) -> list[float]:
    times = []
    for name, text in PATTERNS.items():
        started = time.perf_counter()
        automaton = translate(text)
        times.append(time.perf_counter() - started)
        if "->" not in automaton:
            raise RuntimeError(f"no automaton came out for the {name} pattern")
    return times
