"""`rmlang dfa`: a formula or an advice as a minimal complete DFA."""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from rmlang.cli.common import UsageError, add_spec_arguments, load_spec, write_output
from rmlang.compiler.formulas import formula_dfa
from rmlang.compiler.standalone import on_every_subset, read_ltl, read_regex, standalone_dfa
from rmlang.diagnostics import did_you_mean, error
from rmlang.model.advice import Advice
from rmlang.model.dfa import Dfa
from rmlang.model.spec import Spec
from rmlang.syntax.traces import parse_trace
from rmlang.views.diagrams import dfa_dot, dfa_svg
from rmlang.views.formats import dfa_hoa, dfa_json
from rmlang.views.source import dfa_source

FORMATS = ("rm", "dot", "hoa", "svg", "json")
_OTHER_PICTURES = (
    *("png", "jpg", "jpeg", "gif", "bmp", "tif", "tiff", "webp", "avif", "heic"),
    *("pdf", "ps", "eps", "svgz", "emf"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec_arguments(parser, required=False)
    parser.add_argument("advice", metavar="ADVICE", nargs="?", help="the name of an advice in FILE")
    parser.add_argument("--ltl", metavar="TEXT", help="a formula of LTL on finite traces")
    parser.add_argument("--regex", metavar="TEXT", help="a regular expression over steps")
    parser.add_argument(
        "--format", choices=FORMATS, help="default: the extension of the output file, or rm"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write to this file")
    parser.add_argument(
        "--trace",
        action="append",
        default=[],
        help="print only `accept` or `reject` for a trace such as 'a; ; b, c' (repeatable)",
    )


def execute(args: argparse.Namespace) -> int:
    form = _format(args)
    if [args.file, args.ltl, args.regex].count(None) != 2:
        raise UsageError("give one of FILE, --ltl and --regex")
    if args.file and re.search(r"[ (&|*]", args.file) and not os.path.lexists(args.file):
        raise error(
            f"cannot read {args.file}: no such file", help="a formula follows --ltl or --regex"
        )
    labels = None
    if args.file is None:
        if args.set:
            raise UsageError("--set needs a FILE")
        formula = read_regex(args.regex) if args.ltl is None else read_ltl(args.ltl)
        dfa = formula_dfa(formula, None) if args.trace else standalone_dfa(formula)
        chosen = [Advice("pattern" if args.ltl is None else "formula", dfa)]
    else:
        spec = load_spec(args)
        chosen, labels = _chosen(spec, args.advice, form == "rm" and not args.trace), spec.labels
        if not (spec.mdp or args.trace):
            chosen = [replace(one, dfa=on_every_subset(one.dfa, one.span)) for one in chosen]
    if args.trace:
        text = _verdicts(chosen[0].dfa, args.trace, labels, as_json=form == "json")
    else:
        text = "\n\n".join(_written(advice, form) for advice in chosen)
    write_output(text, args.output)
    if args.json and args.output:
        print(text)
    return 0


def _format(args: argparse.Namespace) -> str:
    if args.json and args.format not in (None, "json"):
        raise UsageError(f"--json contradicts --format {args.format}")
    extension = Path(args.output or "").suffix[1:].lower()
    if extension in _OTHER_PICTURES:
        raise UsageError(f"-o cannot write .{extension}; for a picture, end the name in .svg")
    return "json" if args.json else args.format or (extension if extension in FORMATS else "rm")


def _chosen(spec: Spec, name: str | None, several: bool) -> list[Advice]:
    if not spec.advice:
        raise error(f"{spec.source.name} declares no advice", help="`rmlang show` draws machines")
    listing = f"the advice is: {', '.join(spec.advice)}"
    if name is None:
        if len(spec.advice) > 1 and not several:
            raise error(f"{spec.source.name} has more than one advice: name one", help=listing)
        return list(spec.advice.values())
    if name not in spec.advice:
        raise error(f"unknown advice `{name}`", help=did_you_mean(name, spec.advice) or listing)
    return [spec.advice[name]]


def _verdicts(dfa: Dfa, traces: list[str], labels: Collection[str] | None, as_json: bool) -> str:
    verdicts = [(text, dfa.accepts(parse_trace(text, labels))) for text in traces]
    if as_json:
        return json.dumps({"traces": [{"trace": text, "accepted": yes} for text, yes in verdicts]})
    return "\n".join("accept" if yes else "reject" for _, yes in verdicts)


def _written(advice: Advice, form: str) -> str:
    if form == "rm":
        return dfa_source(advice.dfa, advice.name, advice.sign)
    if form == "json":
        return json.dumps(dfa_json(advice.dfa))
    return {"dot": dfa_dot, "hoa": dfa_hoa, "svg": dfa_svg}[form](advice.dfa)
