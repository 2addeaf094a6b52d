"""Steps to solve a task whose machine is given."""

import re

import rmlang
from benchmarks.harness import EXAMPLES, Figure
from benchmarks.trials import example, median, runs, solved, steps_figure
from rmlang.model.spec import Spec


def measure() -> list[Figure]:
    deliver, slippery = example("office/deliver.rm"), example("office/deliver.rm", slippery=0.1)
    forgetful = runs(deliver, "forgetful")
    figures = [
        steps_figure("`qrm`, Office deliver", runs(deliver, "qrm"), 12_000),
        steps_figure("`qrm`, Office deliver with slip", runs(slippery, "qrm"), 100_000),
        Figure("`forgetful`", f"solved {solved(forgetful)}/10", "never", not solved(forgetful)),
    ]
    for what, old, new in [
        ("rewards × 1,000", "reward 1", "reward 1000"),
        ("rewards × 0.001", "reward 1", "reward 0.001"),
        ("a step cost of 0.005", "on plant", "on plant" + _STEP_COSTS),
    ]:
        figures.append(
            steps_figure(f"`qrm`, Office deliver, {what}", runs(_deliver(old, new), "qrm"))
        )
    for name in ("harvest", "shop", "door", "gems", "office/formula"):
        figures.append(steps_figure(f"`qrm`, {name}", runs(example(f"{name}.rm"), "qrm")))

    plain, causal = (runs(example("keys.rm"), learn) for learn in ("plain", "causal"))
    figures.append(steps_figure("`qlearning`, keys", plain))
    figures.append(steps_figure("`qlearning`, keys, with causes", causal, median(plain) / 3))
    return figures


_STEP_COSTS = "".join(
    f"\n{state} -> {state} otherwise reward -0.005"
    for state in ("empty", "has_coffee", "has_mail", "has_both")
)


def _deliver(old: str, new: str) -> Spec:
    path = EXAMPLES / "office/deliver.rm"
    return rmlang.loads(re.sub(f"{old}$", new, path.read_text(), flags=re.M), name=str(path))
