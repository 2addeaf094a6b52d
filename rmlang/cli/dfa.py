"""`rmlang dfa`: a formula or an advice as a minimal complete DFA."""

import argparse
import os
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
lazy import json

from rmlang.cli.common import (
    UsageError,
    add_spec_arguments,
    load_spec,
    refuse_overwriting,
    write_output,
)
from rmlang.compiler.formulas.lowering import formula_language
from rmlang.compiler.formulas.standalone import in_full, read_ltl, read_regex, standalone_dfa
from rmlang.diagnostics import did_you_mean, error
from rmlang.model.advice import Advice
from rmlang.model.alphabet import Trace
from rmlang.model.spec import Spec
from rmlang.syntax.ast.formulas import Formula
lazy from rmlang.files.text import FORMULA_FILES, read_text
lazy from rmlang.syntax.traces import parse_trace
lazy from rmlang.views.automata.diagrams import dfa_dot, dfa_svg
lazy from rmlang.views.automata.formats import dfa_hoa, dfa_json
lazy from rmlang.views.automata.source import dfa_source

FORMATS = ("rm", "dot", "hoa", "svg", "json")
_OTHER_PICTURES = (
    *("png", "jpg", "jpeg", "gif", "bmp", "tif", "tiff", "webp", "avif", "heic"),
    *("pdf", "ps", "eps", "svgz", "emf"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec_arguments(parser, required=False)
    parser.add_argument("advice", metavar="ADVICE", nargs="?", help="the name of an advice in FILE")
    parser.add_argument("--ltl", metavar="TEXT", help="a formula of LTL on finite traces")
    parser.add_argument(
        "--ltl-file",
        metavar="PATH",
        help="read that formula from a file, or `-`; a FILE that ends in .ltl or .ltlf is one too",
    )
    parser.add_argument(
        "--weak-next", action="store_true", help="read a plain X as Spot does: true at the end"
    )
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
    if [args.file, args.ltl, args.ltl_file, args.regex].count(None) != 3:
        raise UsageError("give one of FILE, --ltl, --ltl-file and --regex")
    if args.file and re.search(r"[ (&|*]", args.file) and not os.path.lexists(args.file):
        raise error(
            f"cannot read {args.file}: no such file", help="a formula follows --ltl or --regex"
        )
    if args.file and Path(args.file).suffix.lower() in FORMULA_FILES:
        args.file, args.ltl_file = None, args.file
    if args.weak_next and args.ltl is None and args.ltl_file is None:
        raise UsageError("--weak-next is for a formula of LTL outside a spec; in one, write `WX`")
    text = _of_formula(args, form) if args.file is None else _of_spec(args, form)
    write_output(text, args.output)
    if args.json and args.output:
        print(text)
    return 0


def _of_formula(args: argparse.Namespace, form: str) -> str:
    if args.set or args.advice:
        raise UsageError(f"{'--set' if args.set else 'ADVICE'} needs a spec")
    formula = _formula(args)
    if args.trace:
        return _verdicts(formula_language(formula).accepts, args.trace, None, form)
    name = "formula" if args.regex is None else "pattern"
    return _written(Advice(name, standalone_dfa(formula)), form)


def _formula(args: argparse.Namespace) -> Formula:
    if args.regex is not None:
        return read_regex(args.regex)
    if args.ltl is not None:
        return read_ltl(args.ltl, args.weak_next)
    path = "/dev/stdin" if args.ltl_file == "-" else args.ltl_file
    refuse_overwriting(args.output, [path])
    return read_ltl(read_text(path), args.weak_next, "<stdin>" if args.ltl_file == "-" else path)


def _of_spec(args: argparse.Namespace, form: str) -> str:
    spec = load_spec(args)
    chosen = _chosen(spec, args.advice, form == "rm" and not args.trace)
    if args.trace:
        return _verdicts(chosen[0].dfa.accepts, args.trace, spec.labels, form)
    if not spec.mdp:
        chosen = [replace(one, dfa=in_full(one.dfa, one.span)) for one in chosen]
    return "\n\n".join(_written(advice, form) for advice in chosen)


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


def _verdicts(
    accepts: Callable[[Trace], bool], traces: list[str], labels: Collection[str] | None, form: str
) -> str:
    verdicts = [(text, accepts(parse_trace(text, labels))) for text in traces]
    if form == "json":
        return json.dumps({"traces": [{"trace": text, "accepted": yes} for text, yes in verdicts]})
    return "\n".join("accept" if yes else "reject" for _, yes in verdicts)


def _written(advice: Advice, form: str) -> str:
    if form == "rm":
        return dfa_source(advice.dfa, advice.name, advice.sign)
    if form == "json":
        return json.dumps(dfa_json(advice.dfa))
    return {"dot": dfa_dot, "hoa": dfa_hoa, "svg": dfa_svg}[form](advice.dfa)
