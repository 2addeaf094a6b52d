"""`rmlang convert`: a task file of the reward_machines code base, as a machine block."""

import argparse

from rmlang.cli.common import print_json, refuse_overwriting, write_output
from rmlang.experiment.adopting import convert


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a task file, such as t1.txt")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the block to this file")


def execute(args: argparse.Namespace) -> int:
    refuse_overwriting(args.output, [args.file])
    source = convert(args.file)
    if args.output or not args.json:
        write_output(source, args.output)
    if args.json:
        print_json({"source": source})
    return 0
