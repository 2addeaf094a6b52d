"""Run every benchmark, or those named. The status is 1 if a target was missed."""

import importlib
import subprocess
import sys

from benchmarks.harness import show

TOPICS = (
    *("speed", "given", "hrm", "hidden", "active", "inference", "imperfect", "mixed"),
    *("large", "ablation", "guard_ablation"),
    *("ltl", "stepped", "plugins", "experiments"),
)

topics = sys.argv[1:] or TOPICS
if len(topics) > 1:
    # A process for each, so that none finds what it times already loaded.
    runs = [subprocess.run([sys.executable, "-m", "benchmarks", topic]) for topic in topics]
    sys.exit(any(run.returncode for run in runs))
print(f"\n### {topics[0]}\n", flush=True)
figures = importlib.import_module(f"benchmarks.{topics[0]}").measure()
show(figures)
sys.exit(not all(figure.met for figure in figures))
