"""An experiment as one page that needs no other file, no script and no network."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from rmlang.diagnostics import Source
from rmlang.model.comparison import Group, Results
from rmlang.model.machine import RewardMachine
from rmlang.views.automata.diagrams import machine_svg
from rmlang.views.layout import counted
from rmlang.views.results import story
from rmlang.views.results.comparison import (
    Column,
    assignments,
    comparison,
    footnotes,
    problems,
    title,
)
from rmlang.views.results.curves import curves_svg
from rmlang.views.worlds.svg import world_svg

_ILLUSTRATED = 24
"""Later groups are told in words alone, which keeps a large sweep's page small."""
_SOURCE_CHARACTERS = 50_000
_NO_NETWORK = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def report_html(
    results: Results, curves: str, sources: Sequence[Source], versions: Mapping[str, str]
) -> str:
    """`curves` is the picture from `curves_svg`."""
    drawn: dict[object, str] = {}
    made_with = ", ".join(f"{name} {version}" for name, version in versions.items())
    body = [
        _tag("h1", results.name),
        _tag("p", f"{counted(len(results), 'run')} with {made_with}", "note"),
        *(_tag("pre", problem.render(), "problem") for problem in problems(results)),
        f"<section><h2>Comparison</h2>{_comparison(results)}</section>",
        f"<section class=curves><h2>Learning curves</h2>{curves}</section>",
        *(
            f"<section>{''.join(_group(results, group, drawn, place < _ILLUSTRATED))}</section>"
            for place, group in enumerate(results.groups)
        ),
        "<h2>The spec</h2>",
        *(_folded(Path(source.name).name, _excerpt(source.text)) for source in sources),
    ]
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    head = [
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_NO_NETWORK}">',
        _tag("title", f"{results.name} · rmlang"),
        '<link rel="icon" href="data:,">',
        f"<style>\n{style}</style>",
    ]
    page = ["<!doctype html>", '<html lang="en"><head>', *head, "</head><body>", *body]
    return "\n".join([*page, "</body></html>\n"])


def notebook_html(results: Results) -> str:
    return _comparison(results) + (curves_svg(results) if results else "")


def _comparison(results: Results) -> str:
    notes = (_tag("p", note, "note") for note in footnotes(results))
    return _table(comparison(results)) + "".join(notes)


def _group(
    results: Results, group: Group, drawn: dict[object, str], illustrated: bool
) -> Iterator[str]:
    def figure(caption: str, likeness: object, draw: Callable[[], str]) -> str:
        if likeness not in drawn:
            drawn[likeness] = draw()
        return f"<figure>{_tag('figcaption', caption)}{drawn[likeness]}</figure>"

    def machine_figure(caption: str, machine: RewardMachine) -> str:
        likeness = machine.alphabet, machine.states, machine.next.tobytes(), machine.rewards
        return figure(caption, (likeness, machine.final.tobytes()), lambda: machine_svg(machine))

    run, spec = group.typical, results.spec_of(group.typical) if illustrated else None
    yield f"<h2>{escape(title(group))} {_tag('small', story.whose(group))}</h2>"
    settings = {name: one for name, one in run.taken_settings.items() if one not in (None, ())}
    yield _tag("p", f"{run.method}: {assignments(settings)}", "note")
    if run.constants:
        yield _tag("p", f"constants: {assignments(run.constants)}", "note")

    blocks = []
    if spec and run.task in spec.machines:
        caption = "The true machine" if run.learned else "The task"
        blocks.append(machine_figure(caption, spec.machines[run.task]))
    if run.learned:
        if illustrated:
            blocks.append(machine_figure("The learned machine", run.learned.machine))
        yield _beside(blocks)
        yield from (
            _tag("p", line) for line in [*story.verdicts(run, spec), *story.across_seeds(group)]
        )
        yield _folded("The learned machine as a block", run.learned.source)
        blocks = []
    if moments := story.timeline(run):
        when, what = map(list, zip(*moments, strict=True))
        events = _table([Column("when", when, numeric=True), Column("what", what)])
        blocks.append(f"<div><h3>The story</h3>{events}{_advice(group)}</div>")
    elif run.settings.advice:
        blocks.append(f"<div>{_advice(group)}</div>")
    if spec and (mdp := spec.mdp) and run.route:
        caption = "The policy's route, when each step has its likeliest outcome"
        blocks.append(figure(caption, (mdp, run.route), lambda: world_svg(mdp, run.route)))
    yield _beside(blocks)


def _advice(group: Group) -> str:
    if not (names := list(group.runs[0].settings.advice)):
        return ""
    reasons = ["".join(map(story.refutation, story.drops(group, name)[:1])) for name in names]
    columns = [
        Column("advice", names),
        Column("fate", [story.fate(group, name) for name in names]),
        Column("why", reasons),
    ]
    return f"<h3>The advice</h3>{_table([column for column in columns if any(column.cells)])}"


def _table(columns: Sequence[Column]) -> str:
    cells = [
        [_tag("th", heading, kind), *(_tag("td", cell, kind) for cell in cells)]
        for heading, cells, numeric in columns
        for kind in ["numeric" * numeric]
    ]
    rows = (f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
    return f'<div class="scrolls"><table>{"".join(rows)}</table></div>'


def _beside(blocks: Iterable[str]) -> str:
    return f'<div class="beside">{"".join(blocks)}</div>'


def _folded(summary: str, code: str) -> str:
    return f"<details>{_tag('summary', summary)}{_tag('pre', code)}</details>"


def _excerpt(text: str) -> str:
    return text if len(text) <= _SOURCE_CHARACTERS else f"{text[:_SOURCE_CHARACTERS]}\n…"


def _tag(name: str, words: str, kind: str = "") -> str:
    content = escape(words)
    if name in ("p", "td"):
        content = re.sub("`([^`]*)`", r"<code>\1</code>", content)
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{content}</{name}>"
