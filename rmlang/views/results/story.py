"""What a group of runs learned and how: hypotheses, dropped advice, the machine and the route."""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from textwrap import indent

from rmlang.model.alphabet import Trace
from rmlang.model.comparison import Group, Results
from rmlang.model.machine import RewardMachine
from rmlang.model.results import Event, Run
from rmlang.model.settings import OWN_INFERENCE
from rmlang.model.spec import Spec
from rmlang.views.automata.source import trace_text
from rmlang.views.layout import counted, runs_of
from rmlang.views.results.comparison import seeds_text, title
from rmlang.views.worlds.text import world_text

_STORIES, _REVISIONS_LISTED, _STEPS_LISTED = 6, 5, 10


def stories_text(results: Results) -> str:
    """The typical run of each of the first groups. What repeats is shown once."""
    groups = [group for group in results.groups if group.typical.learned or group.typical.route]
    first_in: dict[str, Group] = {}

    def once(what: str, text: str, group: Group) -> str:
        first = first_in.setdefault(text, group)
        return text if first is group else f"The {what} is that of {title(first)}."

    stories = []
    for group in groups[:_STORIES]:
        run, spec = group.typical, results.spec_of(group.typical)
        parts = ["\n".join(f"{when}  {what}" for when, what in timeline(run))]
        if run.learned:
            parts.append(once("machine", run.learned.source, group))
            advice = run.settings.advice if len(group.runs) > 1 else ()
            fates = [f"Advice `{name}`: {fate(group, name)}." for name in advice]
            parts.append("\n".join([*verdicts(run, spec), *across_seeds(group), *fates]))
        if run.route and spec and spec.mdp:
            parts.append(once("route", world_text(spec.mdp, run.route), group))
        body = indent("\n\n".join(filter(None, parts)), "  ")
        stories.append(f"{title(group)}, {whose(group)}\n\n{body}")
    if len(groups) > _STORIES:
        where = "the report" if results.folder else "a saved run's report"
        stories.append(f"{len(groups) - _STORIES:,} more are told in {where}.")
    return "\n\n".join(stories)


def whose(group: Group) -> str:
    among = f" (the median of {len(group.runs):,})" if len(group.runs) > 1 else ""
    return f"seed {group.typical.seed}{among}"


def timeline(run: Run) -> list[tuple[str, str]]:
    """When and what. Hypotheses that follow each other at one size share a line."""
    if not run.learned:
        return []
    moments = []
    for (advice, states), events in itertools.groupby(run.events, lambda e: (e.advice, e.states)):
        first, *later = events
        if advice:
            moments.append((first.step, f"dropped `{advice}`: {refutation(first)}"))
        else:
            size = counted(states or 0, "state")
            moments.append((first.step, f"hypothesis of {size}{_revisions(later)}"))
    if run.solved_at is not None:
        moments.append((run.solved_at, "solved"))
    if run.failure:
        moments.append((run.steps, f"stopped: {run.failure.message}"))
    moments.sort(key=lambda moment: moment[0])
    width = max((len(f"{step:,}") for step, _ in moments), default=0)
    return [(f"step {step:>{width},}", what) for step, what in moments]


def refutation(event: Event) -> str:
    if event.trace is None:
        return "no single step refutes it, but many noisy rewards together do"
    return f"it rejects a reward after {compact(event.trace)}"


def verdicts(run: Run, spec: Spec | None) -> Iterator[str]:
    assert run.learned
    learned = run.learned
    if learned.equivalent is None:
        yield "Equivalence to the true machine cannot be checked here."
    elif learned.equivalent:
        yield f"Equivalent to `{run.task}` in this environment."
    else:
        trace = learned.differs_on or ()
        yield f"Not equivalent to `{run.task}`: they differ after {compact(trace)}."
        if trace and spec and (true := spec.machines.get(run.task)):
            does = _last_step(learned.machine, trace), _last_step(true, trace)
            yield f"There it {does[0]}, and `{run.task}` {does[1]}."
    if is_unbounded := learned.is_noisy and run.settings.noise is None:
        yield "It takes the rewards to be noisy. If they are not, a label is missing."
    if run.failure:
        yield "This is the last hypothesis before the run stopped."
    elif learned.misfits:
        yield f"It does not explain {counted(learned.misfits, 'step')}: inference found no better."
    elif learned.minimal:
        assuming = f", assuming: {', '.join(learned.assumes)}" if learned.assumes else ""
        yield f"Minimal: no smaller machine fits the evidence{assuming}."
    elif (
        "prove" in run.taken_settings
        and run.settings.inference == OWN_INFERENCE
        and not is_unbounded
    ):
        yield "Not proved minimal; `prove = true` insists on a proof."
    else:
        yield "Not proved minimal."


def across_seeds(group: Group) -> Iterator[str]:
    """How far the other seeds agree with the one whose story is told."""
    learned = {run.seed: run.learned for run in group.runs if run.learned}
    if len(learned) < 2:
        return
    sizes = sorted(one.machine.live_states for one in learned.values())
    least = f"{sizes[0]} to " if sizes[0] < sizes[-1] else ""
    facts = [least + counted(sizes[-1], "state")]
    if any(one.equivalent is not None for one in learned.values()):
        wrong = [seed for seed, one in learned.items() if not one.equivalent]
        but = f" (not {seeds_text(wrong)})" if 0 < len(wrong) < len(learned) else ""
        facts.append(f"{len(learned) - len(wrong)} equivalent{but}")
    facts.append(f"{sum(one.minimal for one in learned.values())} minimal")
    yield f"Of {len(learned)} seeds: {', '.join(facts)}."


def drops(group: Group, advice: str) -> list[Event]:
    """Where each seed dropped the advice, starting with the typical one."""
    runs = dict.fromkeys([group.typical, *group.runs])
    return [event for run in runs for event in run.events if event.advice == advice]


def fate(group: Group, advice: str) -> str:
    steps, seeds = [event.step for event in drops(group, advice)], len(group.runs)
    if seeds == 1:
        return f"dropped at step {steps[0]:,}" if steps else "kept"
    if not steps:
        return f"kept in all {seeds} seeds"
    return f"dropped in {len(steps)}/{seeds} seeds, at median step {statistics.median(steps):,.0f}"


def compact(trace: Trace) -> str:
    """A short trace as `rmlang trace` takes it; of a long one, the last steps with labels."""
    if len(trace) <= _STEPS_LISTED:
        return trace_text(trace)
    labelled = [", ".join(sorted(letter)) for letter in trace if letter]
    last = runs_of(["…"] * (len(labelled) > _STEPS_LISTED) + labelled[-_STEPS_LISTED:])
    return f"{len(trace):,} steps with " + (f"the labels {last}" if labelled else "no labels")


def _last_step(machine: RewardMachine, trace: Trace) -> str:
    *_, (_, reward, final) = machine.run(trace)
    return f"pays {reward.mean:.6g}" + " and ends the episode" * final


def _revisions(events: Sequence[Event]) -> str:
    if len(events) > _REVISIONS_LISTED:
        return f", revised {len(events):,} times up to step {events[-1].step:,}"
    return f", revised at {'; '.join(f'{event.step:,}' for event in events)}" if events else ""
