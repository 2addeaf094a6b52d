"""Steps to solve a task whose machine is given."""

import re
from collections.abc import Callable

import rmlang
from benchmarks import tasks
from benchmarks.harness import EXAMPLES, Figure
from benchmarks.trials import example, median, runs, solved, steps_figure
from rmlang.model.results import Run
from rmlang.model.spec import Spec


def measure() -> list[Figure]:
    deliver, slippery = example("office/deliver.rm"), example("office/deliver.rm", slippery=0.1)
    forgetful = runs(deliver, "forgetful")
    figures = [
        steps_figure("`qrm`, Office deliver", runs(deliver, "qrm"), 2_500),
        steps_figure("The same, `plan = false`", runs(deliver, "qrm", plan=False), 12_000),
        steps_figure("The same, `paper = true`", runs(deliver, "qrm", paper=True)),
        steps_figure("`qrm`, Office deliver with slip", runs(slippery, "qrm"), 100_000),
        steps_figure("The same, `plan = false`", runs(slippery, "qrm", plan=False), 100_000),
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
    for what, task in _FAMILIES.items():
        given, hidden = (_generated(task, one, steps=300_000) for one in ("qrm", "jirp"))
        figures.append(steps_figure(f"`jirp`, {what}", hidden, None))
        figures.append(steps_figure(f"`qrm`, {what}", given, 1.25 * median(hidden)))
    figures.append(steps_figure("`qrm`, 95×95 with slip", _generated(tasks.far_goals, "qrm")))
    return figures


def _generated(task: Callable[[int], str], algorithm: str, **settings) -> list[Run]:
    specs = {seed: rmlang.loads(task(100 + seed)) for seed in range(10)}
    return [run for seed in specs for run in runs(specs[seed], algorithm, [seed], **settings)]


def _goals(size: int, slip: float, count: int) -> Callable[[int], str]:
    return lambda seed: tasks.craft(seed, size, slip=slip) + tasks.sequence(seed, "abcdefgh", count)


_FAMILIES = {
    "41×41, 1 goal": _goals(41, 0, 1),
    "41×41, 4 goals": _goals(41, 0, 4),
    "41×41 with slip, 2 goals": _goals(41, 0.1, 2),
    "21×21 with slip 0.3, 3 goals": _goals(21, 0.3, 3),
    "21×21, a loop": lambda seed: tasks.loop(seed, 21, 0),
    "13×13 with slip 0.2, a loop": lambda seed: tasks.loop(seed, 13, 0.2),
}


_STEP_COSTS = "".join(
    f"\n{state} -> {state} otherwise reward -0.005"
    for state in ("empty", "has_coffee", "has_mail", "has_both")
)


def _deliver(old: str, new: str) -> Spec:
    path = EXAMPLES / "office/deliver.rm"
    return rmlang.loads(re.sub(f"{old}$", new, path.read_text(), flags=re.M), name=str(path))
