"""`rmlang report`."""

import argparse
from pathlib import Path

from rmlang.cli.common import add_plugin_argument, print_json
from rmlang.experiment.plugins import load_plugins
lazy from rmlang.api.run import rebuild_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a run folder")
    add_plugin_argument(parser)


def execute(args: argparse.Namespace) -> int:
    load_plugins(args.plugin)
    results = rebuild_report(args.folder)
    page = Path(args.folder, "report.html")
    if args.json:
        print_json({"ok": True, "report": str(page)})
    else:
        print(f"{results}\n\nWrote {page}")
    return 0
