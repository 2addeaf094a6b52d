"""`rmlang show`: the world, the machines and the advice, in the terminal or as SVG."""

import argparse
from pathlib import Path

from rmlang.cli.common import UsageError, add_spec_arguments, load_spec, print_json, write_output
from rmlang.views.overview import part_text, parts_of, parts_svg


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec_arguments(parser)
    parser.add_argument("name", metavar="NAME", nargs="?", help="`world`, a machine or an advice")
    parser.add_argument("-o", "--output", metavar="FILE.svg", help="draw it as SVG, in this file")


def execute(args: argparse.Namespace) -> int:
    if args.output is not None and Path(args.output).suffix.lower() != ".svg":
        raise UsageError("-o writes SVG, so the file's name must end in .svg")
    parts = parts_of(load_spec(args), args.name)
    in_full = args.name is not None
    if args.output:
        write_output(parts_svg(parts), args.output)
    if args.json:
        shown = [
            {
                "kind": one.kind,
                "name": one.name,
                "states": one.states,
                "text": part_text(one, in_full),
            }
            for one in parts
        ]
        print_json({"ok": True, "parts": shown, "output": args.output})
    elif not args.output:
        print("\n\n".join(part_text(part, in_full) for part in parts))
    return 0
