"""`rmlang infer`."""

import argparse

import rmlang
from rmlang.cli.common import (
    UsageError,
    add_plugin_argument,
    add_set_argument,
    print_json,
    prints_set_aside,
    report,
)
from rmlang.experiment.plugins import load_plugins
from rmlang.model.settings import OWN_INFERENCE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("traces", metavar="TRACES.csv", help="columns: episode, labels, reward, and maybe done")
    add("--noise", type=float, metavar="WIDTH", help="full width of the reward noise, if known")
    add("--exact", action="store_true", help="insist that every step fits")
    add("--advice", metavar="FILE", help="a .rm file whose advice the machine should respect")
    add("--max-states", type=int, metavar="N", help="look for no larger machine")
    add("--prove", action="store_true", help="prove it minimal, however long that takes")
    add("--method", default=OWN_INFERENCE, metavar="NAME", help="use a plugin's inference")
    add_set_argument(parser)
    add_plugin_argument(parser)


def execute(args: argparse.Namespace) -> int:
    if args.set and args.advice is None:
        raise UsageError("--set changes the --advice file, and there is none")
    with prints_set_aside():
        load_plugins(args.plugin)
        spec = None if args.advice is None else rmlang.load(args.advice, set=dict(args.set))
        report(spec.warnings if spec else ())
        inferred = rmlang.infer(
            args.traces,
            noise=args.noise,
            advice=spec or (),
            max_states=args.max_states,
            prove=args.prove,
            exact=args.exact,
            method=args.method,
        )
    report(inferred.warnings)
    if args.json:
        keys = ("states", "minimal", "source", "assumes", "dropped_advice", "found")
        figures = {key: getattr(inferred, key) for key in keys}
        places = [place._asdict() for place in inferred.unexplained]
        print_json({"ok": True, **figures, "unexplained": places})
    else:
        print(inferred)
    return 0
