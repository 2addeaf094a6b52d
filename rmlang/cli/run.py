"""`rmlang run`."""

import argparse
import functools
import sys

from rmlang.cli.common import (
    UsageError,
    add_spec_arguments,
    assignment,
    print_json,
    prints_set_aside,
    report,
)
from rmlang.cli.progress import progress_bar
from rmlang.diagnostics import Diagnostic
lazy from rmlang.api.run import run
lazy from rmlang.experiment.run import Unfinished
lazy from rmlang.files.records import results_json
lazy from rmlang.views.results.story import stories_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec_arguments(parser, required=False)
    add = parser.add_argument
    add(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="run this learn block (repeatable)",
    )
    add("--steps", type=_whole, metavar="N", help="environment steps in each run")
    add("--seeds", type=_whole, metavar="N", help="how many seeds to run")
    add(
        "--seed",
        type=functools.partial(_whole, least=0),
        metavar="FIRST",
        help="the first seed (default 0)",
    )
    add(
        "--sweep",
        action="append",
        default=[],
        type=assignment,
        metavar="NAME=V1,V2",
        help="try each value of a constant or a setting (repeatable: every combination)",
    )
    where = parser.add_mutually_exclusive_group().add_argument
    where("--jobs", type=_whole, metavar="N", help="processes (default: all cores, for long work)")
    where("--cluster", metavar="ADDRESS", help="send the runs to this Dask scheduler")
    add("--out", metavar="DIR", help="a new folder for the results (default runs/NAME-N)")
    add("--resume", metavar="DIR", help="finish the experiment in this run folder")
    add("--no-save", action="store_true", help="write no run folder")
    add("--save-traces", action="store_true", help="save the training episodes too")


def execute(args: argparse.Namespace) -> int:
    _check_usage(args)
    told: list[Diagnostic] = []

    def tell(diagnostic: Diagnostic) -> None:
        told.append(diagnostic)
        if diagnostic.severity == "warning":
            report([diagnostic])

    numbered = not (args.out or args.resume or args.no_save)
    try:
        with progress_bar() as progress, prints_set_aside():
            results = run(
                args.file,
                set=dict(args.set),
                only=[name.strip() for names in args.only for name in names.split(",")],
                steps=args.steps,
                seeds=args.seeds,
                seed=args.seed,
                sweep={name: _values(values) for name, values in args.sweep},
                save_traces=args.save_traces,
                jobs=args.jobs,
                cluster=args.cluster,
                plugins=args.plugin,
                out="runs" if numbered else args.out,
                numbered=numbered,
                resume=args.resume,
                progress=progress,
                on_diagnostic=tell,
            )
        folder = results.folder
    except Unfinished as failure:
        results, folder = failure.results, None
        told += failure.diagnostics

    errors = [one for one in told if one.severity == "error"]
    try:
        if args.json:
            saved = results.folder and str(results.folder)
            print_json(results_json(results, told) | {"folder": saved})
        else:
            print("\n\n".join(filter(None, [str(results), stories_text(results)])), flush=True)
            print("\n" * bool(errors or folder), end="", file=sys.stderr)
    finally:  # Where the results are matters most if they cannot be printed.
        report(errors)
        if folder and not args.json:
            print(f"Saved in {folder}; see {folder / 'report.html'}", file=sys.stderr)
    return 1 if errors else 0


def _check_usage(args: argparse.Namespace) -> None:
    if not (args.file or args.resume):
        raise UsageError("give a FILE to run, or --resume DIR")
    if args.no_save and (args.out or args.resume or args.save_traces):
        raise UsageError("--no-save cannot go with --out, --resume or --save-traces")
    swept = [name for name, _ in args.sweep]
    for name in swept:
        if swept.count(name) > 1:
            raise UsageError(f"`{name}` is swept twice; write --sweep {name}=V1,V2")
        if name in dict(args.set):
            raise UsageError(f"`{name}` is both set and swept")


def _values(text: str) -> list[str]:
    return [value.strip() for value in text.split(",") if value.strip()]


def _whole(text: str, least: int = 1) -> int:
    """`200_000` and `1e6` are whole numbers here, as they are in a spec."""
    try:
        if (number := float(text)) >= least and number.is_integer():
            return int(number)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a whole number, at least {least}, not `{text}`")
