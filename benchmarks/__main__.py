"""Run every benchmark, or those named. The status is 1 if a target was missed."""

import importlib
import sys

from benchmarks.harness import show

TOPICS = ("speed", "given", "hidden", "active", "inference", "ltl", "stepped", "experiments")

all_met = True
for topic in sys.argv[1:] or TOPICS:
    print(f"\n### {topic}\n", flush=True)
    figures = importlib.import_module(f"benchmarks.{topic}").measure()
    show(figures)
    all_met &= all(figure.met for figure in figures)
sys.exit(0 if all_met else 1)
