"""`rmlang trace`."""

import argparse

import rmlang
from rmlang.cli.common import UsageError, add_spec_arguments, load_spec, print_json
from rmlang.views.layout import table
lazy from rmlang.api.trace import MachineStep, Step
lazy from rmlang.model.reward import Reward


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec_arguments(parser)
    parser.add_argument("trace", metavar="TRACE", nargs="?", help='labels, such as "a; ; b, c"')
    parser.add_argument("--actions", help='walk the world instead, such as "up; grab"')


def execute(args: argparse.Namespace) -> int:
    if (args.trace is None) == (args.actions is None):
        raise UsageError("give either a TRACE or --actions")
    spec = load_spec(args)
    if args.actions is None:
        steps = rmlang.trace(spec, args.trace)
    else:
        steps = rmlang.walk(spec, args.actions)
    if args.json:
        print_json({"ok": True, "steps": [_json(step) for step in steps]})
        return 0
    header = ["labels", *spec.machines, *spec.advice]
    start = ["", *(machine.states[0] for machine in spec.machines.values())]
    start += [""] * len(spec.advice)
    if first := steps[0].world:
        header, start = ["action", "world", *header], ["", first.before, *start]
    rows = [[str(number), *_cells(step)] for number, step in enumerate(steps, 1)]
    print(table([["step", *header], ["0", *start], *rows]))
    return 0


def _cells(step: Step) -> list[str]:
    cells = [", ".join(sorted(step.labels)) or "-", *map(_machine_cell, step.machines.values())]
    cells += ["accept" if accepted else "reject" for accepted in step.advice.values()]
    if not (world := step.world):
        return cells
    chance = f" (probability {world.probability:.4g})" * (world.probability < 1)
    return [world.action, world.state + chance + " (ends)" * world.ends, *cells]


def _machine_cell(step: MachineStep) -> str:
    reward = step.reward
    paid = f", reward {reward.mean:.6g}" * bool(reward.mean or reward.width)
    return step.state + " (final)" * step.final + paid + _spread(reward)


def _spread(reward: Reward) -> str:
    match reward.shape:
        case "constant":
            return ""
        case "normal":
            return f" (deviation {reward.deviation:.6g})"
        case "bernoulli":
            return f" ({reward.low:.6g} or {reward.high:.6g})"
        case "uniform" | "triangular":
            return f" ({reward.low:.6g} to {reward.high:.6g})"


def _json(step: Step) -> dict[str, object]:
    machines = {
        name: {"state": state, "reward": reward.mean, "final": final}
        for name, (state, reward, final) in step.machines.items()
    }
    return {
        "labels": sorted(step.labels),
        "machines": machines,
        "advice": dict(step.advice),
        "world": step.world._asdict() if step.world else None,
    }
