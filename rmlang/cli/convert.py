"""`rmlang convert`: a task file of another code base, as a machine block."""

import argparse
from pathlib import Path

from rmlang.api.convert import read_task
from rmlang.cli.common import UsageError, print_json, refuse_overwriting, report, write_output
from rmlang.diagnostics import RmlangError, error
from rmlang.files.dialects import DIALECTS, dialect_named


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, names = parser.add_argument, ", ".join(dialect.name for dialect in DIALECTS)
    add("file", metavar="FILE", help="a task file, such as t1.txt")
    add("--dialect", type=_dialect, metavar="NAME", help=f"its code base, one of {names}")
    add("-o", "--output", metavar="FILE", help="write the block to this file")
    add("--force", action="store_true", help="let -o replace a file that exists")


def execute(args: argparse.Namespace) -> int:
    if args.force and not args.output:
        raise UsageError("--force lets -o replace a file, and there is no -o")
    refuse_overwriting(args.output, [args.file])
    if args.output and Path(args.output).is_file() and not args.force:
        raise error(f"{args.output} already exists", help="pass `--force` to replace it")
    source, warnings = read_task(args.file, args.dialect)
    report(warnings)
    if args.output or not args.json:
        write_output(source, args.output)
    if args.json:
        print_json({"source": source})
    return 0


def _dialect(name: str) -> str:
    try:
        return dialect_named(name).name
    except RmlangError as failure:
        (problem,) = failure.diagnostics
        raise argparse.ArgumentTypeError(f"{problem.message}; {problem.help}") from None
