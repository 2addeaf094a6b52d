"""`rmlang check`."""

import argparse
from collections.abc import Iterator

import rmlang
from rmlang.cli.common import add_spec_arguments, load_spec, print_json, report
from rmlang.views.layout import counted, runs_of
lazy from rmlang.analysis.checks import Analysis, MachineFacts
lazy from rmlang.model.spec import Spec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec_arguments(parser)


def execute(args: argparse.Namespace) -> int:
    spec = load_spec(args)
    analysis = rmlang.check(spec)
    report(analysis.diagnostics[len(spec.warnings) :])
    if args.json:
        print_json(
            {
                "ok": True,
                "states": analysis.states,
                "machines": {name: _json(facts) for name, facts in analysis.machines.items()},
                "advice": {name: {"states": one.dfa.states} for name, one in spec.advice.items()},
                "diagnostics": [diagnostic.to_json() for diagnostic in analysis.diagnostics],
            }
        )
    else:
        print("\n".join(_lines(spec, analysis)))
    return 0


def _json(facts: MachineFacts) -> dict[str, object]:
    path = facts.shortest_rewarded
    return {
        "states": facts.states,
        "optimum": facts.optimum,
        "shortest_rewarded_run": len(path.actions) if path else None,
        "settled": list(facts.settled),
    }


def _lines(spec: Spec, analysis: Analysis) -> Iterator[str]:
    if not (spec.labels or spec.machines or spec.advice or spec.mdp or spec.gymnasium):
        yield "no environment, labels, machines or advice"
    if mdp := spec.mdp:
        sizes = f"{counted(mdp.states, 'state')}, {counted(len(mdp.actions), 'action')}"
        yield f"environment: {sizes}, {counted(len(spec.labels), 'label')}"
    elif spec.gymnasium:
        yield f"environment: {spec.gymnasium.id}, without a model, so no optimum is known"
    for name, facts in analysis.machines.items():
        optimum = "" if facts.optimum is None else f", optimum {facts.optimum:.6g}"
        yield f"machine {name}: {counted(facts.states, 'state')}{optimum}"
        if path := facts.shortest_rewarded:
            origin = f" from {mdp.describe(path.states[0])}" if mdp and len(mdp.starts) > 1 else ""
            yield f"  shortest rewarded run: {counted(len(path.actions), 'step')}{origin}"
            yield f"    actions: {runs_of(path.actions)}"
            if labelled := [" & ".join(sorted(letter)) for letter in path.trace if letter]:
                yield f"    labels:  {runs_of(labelled)}"
            yield from (f"    {caveat}" for caveat in path.caveats)
        yield from (f"  {sentence}" for sentence in facts.settled)
    for name, advice in spec.advice.items():
        yield f"advice {name}: {counted(advice.dfa.states, 'state')}"
    if spec.causes:
        yield f"causes: {len(spec.causes)}, {'all true' if spec.mdp else 'not verified'}"
    for learn in spec.learns:
        yield f"learn {learn.name}: {learn.algorithm} on {', '.join(learn.tasks)}"
    warnings = len(analysis.diagnostics)
    yield f"ok, with {counted(warnings, 'warning')}" if warnings else "ok"
