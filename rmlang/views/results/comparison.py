"""The comparison of an experiment's runs, as rows of words."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rmlang.diagnostics import Diagnostic
from rmlang.model.comparison import Group, Results
from rmlang.model.results import Run
from rmlang.model.settings import OWN_INFERENCE, STANDARD
from rmlang.views.layout import counted, table
from rmlang.views.svg import printable

_SEEDS_LISTED = 8


class Column(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool = False


def comparison(results: Results) -> list[Column]:
    """A row for each group. Columns that would say nothing are left out."""
    groups, differing = results.groups, _differing_settings(results.groups)

    def column(heading: str, cell: Callable[[Group], str], numeric: bool = False) -> Column:
        return Column(heading, [cell(group) for group in groups], numeric)

    if any(run.algorithm != run.learn for run in results):
        columns = [
            column("learn", lambda group: group.learn),
            column("algorithm", lambda group: group.runs[0].method),
        ]
    else:
        columns = [column("learn", lambda group: group.runs[0].method)]
    columns.append(column("task", lambda group: group.task))
    for name in swept_names(results):
        columns.append(Column(name, [literal(group.sweep.get(name, "")) for group in groups], True))
    columns += [
        column("value", _value, True),
        column("optimum", lambda group: figure(group.optimum), True),
        column("solved", _solved if len(results) > len(groups) else lambda group: "", True),
        column("solved_at", _solved_at, True),
        column("machine", _machine),
        column("seconds", _seconds, True),
        column("settings", lambda group: assignments(_own(group, differing))),
    ]
    return [column for column in columns if any(column.cells)]


def footnotes(results: Results) -> Iterator[str]:
    if (seeds := max((len(group.runs) for group in results.groups), default=1)) > 1:
        some = "" if len(results) == seeds * len(results.groups) else "up to "
        yield f"Figures are medians of {some}{seeds} seeds; an unsolved one counts as infinite."
    if any(run.method != run.algorithm for run in results):
        yield "+ Not as published: rmlang's own, improved version. `paper = true` is the paper's."
    if old := sum(not (run.horizon_counted or run.sampled) for run in results):
        yield f"An earlier rmlang scored {counted(old, 'run')}, as if episodes had no `horizon`."
    if any(run.sampled for run in results):
        yield "~ Estimated from episodes: the environment has no model, so no optimum is known."
    if any(group.standard_error for group in results.groups):
        yield "± The standard error of one run's estimate."
    if stopped := sum(run.failure is not None for run in results):
        yield f"{counted(stopped, 'run')} stopped early; the figures are those reached by then."
    elif unfit := sum(bool(run.learned and run.learned.misfits) for run in results):
        yield f"In {counted(unfit, 'run')}, the learned machine does not explain every step."
    elif results and all(run.solved_at is None and not run.sampled for run in results):
        steps = counted(max(run.steps for run in results), "step")
        yield f"No run was solved in {steps}. A large or slippery world needs more `steps`."
    if results.missing:
        planned = counted(len(results) + results.missing, "run")
        yield f"Unfinished: {results.missing:,} of {planned}."


def comparison_text(results: Results) -> str:
    columns = [
        [cell.rjust(max(map(len, [heading, *cells])) * numeric) for cell in (heading, *cells)]
        for heading, cells, numeric in comparison(results)
    ]
    parts = table(list(zip(*columns, strict=True))), "\n".join(footnotes(results))
    return "\n\n".join(filter(None, parts))


def problems(results: Results) -> list[Diagnostic]:
    """Why runs stopped early or gave nothing."""
    stops = [(run.failure, title(run), run.seed) for run in results if run.failure]
    return [*told_once(stops), *results.errors]


def told_once(failures: Iterable[tuple[Diagnostic, str, int]]) -> list[Diagnostic]:
    """From (diagnostic, whose, seed): one diagnostic for the seeds that share its message."""
    alike: dict[tuple[str, str], list[tuple[Diagnostic, int]]] = {}
    for diagnostic, whose, seed in failures:
        alike.setdefault((diagnostic.message, whose), []).append((diagnostic, seed))
    told = []
    for (_, whose), cases in alike.items():
        first, where = cases[0][0], f"in {whose}, {seeds_text([seed for _, seed in cases])}"
        told.append(replace(first, notes=(*first.notes, where)))
    return told


def swept_names(runs: Iterable[Run]) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.sweep))


def title(one: Group | Run) -> str:
    name = (one.runs[0] if isinstance(one, Group) else one).name
    return f"{name} on {one.task}" + f" with {assignments(one.sweep)}" * bool(one.sweep)


def seeds_text(seeds: Sequence[int]) -> str:
    listed = ", ".join(map(str, seeds[:_SEEDS_LISTED]))
    more = f" and {len(seeds) - _SEEDS_LISTED:,} more" if len(seeds) > _SEEDS_LISTED else ""
    return f"seed{'s' * (len(seeds) > 1)} {listed}{more}"


def assignments(values: Mapping[str, object]) -> str:
    return "; ".join(f"{name} = {literal(value)}" for name, value in values.items())


def literal(value: object) -> str:
    """Much as a spec would write it."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value:_}" if abs(value) >= 10_000 else str(value)
    if isinstance(value, tuple):
        return ", ".join(map(literal, value))
    return repr(value).removesuffix(".0") if isinstance(value, float) else printable(str(value))


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:#.4g}" if value else "0"


def _value(group: Group) -> str:
    """A sampled value ends at the first digit of its standard error."""
    value, spread = group.value, float(f"{group.standard_error or 0:.1g}")
    if not spread:
        return "~" * group.runs[0].sampled + figure(value)
    places = -math.floor(math.log10(spread))
    if places > 6:
        return f"~{figure(value)} ± {spread:g}"
    return "~" + " ± ".join(f"{round(one, places):z,.{max(places, 0)}f}" for one in (value, spread))


def _solved(group: Group) -> str:
    return "-" if group.optimum is None else f"{group.solved}/{len(group.runs)}"


def _solved_at(group: Group) -> str:
    if group.optimum is None:
        return "-"
    if group.solved_at is not None:
        return f"{group.solved_at:,.0f}"
    # A run that gave up did not have all its steps, so it cannot say "never".
    if stopped := sum(run.failure is not None for run in group.runs):
        return "gave up" + f" {stopped}/{len(group.runs)}" * (len(group.runs) > 1)
    return "never"


def _seconds(group: Group) -> str:
    return f"{statistics.median(run.seconds for run in group.runs):.2f}"


def _machine(group: Group) -> str:
    learned = [run.learned for run in group.runs if run.learned]
    if not learned:
        return ""
    size = counted(statistics.median_low(one.machine.live_states for one in learned), "state")
    if learned[0].equivalent is None:
        return size
    right = sum(bool(one.equivalent) for one in learned)
    if len(learned) == 1:
        return f"{size}, {'' if right else 'not '}equivalent"
    return f"{size}, equivalent {right}/{len(learned)}"


def _differing_settings(groups: Sequence[Group]) -> list[str]:
    """A group whose algorithm does not take a setting is like one that leaves it at its default."""
    runs = [group.runs[0] for group in groups]

    def differs(name: str) -> bool:
        takers = [run for run in runs if name in run.taken_settings]
        changers = [run for run in takers if name in run.changed]
        if name == "plan":  # Without it, `qrm+` is another learner, even where it stands alone.
            return any(not run.settings.paper for run in changers)
        if changers and (name == "inference" or len(takers) < len(runs)):
            return True
        return len({run.taken_settings[name] for run in takers}) > 1

    names = dict.fromkeys([*STANDARD, *(name for run in runs for name in run.taken_settings)])
    return [name for name in names if name != "seeds" and differs(name)]


def _own(group: Group, names: Iterable[str]) -> dict[str, object]:
    """Those of the settings that apply to this group, and have no column of their own."""
    taken = group.runs[0].taken_settings
    return {
        name: taken[name]
        for name in names
        if taken.get(name) not in (None, (), OWN_INFERENCE) and name not in group.sweep
    }
