"""One run as JSON and arrays, and back. Nothing here is pickled, or needs a spec to be read."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmlang.diagnostics import Diagnostic, Source, Span
from rmlang.model.alphabet import Alphabet, Trace
from rmlang.model.comparison import Results
from rmlang.model.machine import RewardMachine
from rmlang.model.policy import NO_SWITCHES, Policy
from rmlang.model.results import Event, Learned, Run
from rmlang.model.reward import Reward
from rmlang.model.sample import Sample
from rmlang.model.settings import STANDARD, Settings, changed_settings

FORMAT = 1
"""Keys and files may be added within a format. Whatever was once written must stay readable."""

type Json = dict[str, Any]
type Arrays = Mapping[str, NDArray[Any]]


def results_json(results: Results, diagnostics: Sequence[Diagnostic]) -> Json:
    """What `result.json` holds and `rmlang run --json` prints."""
    return {
        "format": FORMAT,
        "ok": results.ok and all(one.severity == "warning" for one in diagnostics),
        "missing": results.missing,
        "runs": [summary(run) for run in results],
        "diagnostics": [one.to_json() for one in diagnostics],
    }


def summary(run: Run) -> Json:
    return {
        "learn": run.learn,
        "algorithm": run.algorithm,
        "task": run.task,
        "seed": run.seed,
        "steps": run.steps,
        "value": run.value,
        "sampled": run.sampled,
        "standard_error": run.standard_error,
        "optimum": run.optimum,
        "horizon_counted": run.horizon_counted,
        "solved_at": run.solved_at,
        "seconds": run.seconds,
        "machine": run.learned and _verdict(run.learned),
        "dropped_advice": list(run.dropped_advice),
        "events": [{**vars(event), "trace": _lists(event.trace)} for event in run.events],
        "failure": run.failure and run.failure.to_json(),
        "settings": {name: _setting_json(one) for name, one in run.taken_settings.items()},
        "set": dict(run.constants),
        "sweep": dict(run.sweep),
    }


def record_of(run: Run, sources: Sequence[Source]) -> tuple[Json, Arrays]:
    """The whole run. Places in the spec refer to `sources` by number."""
    record: Json = summary(run) | {
        "changed": run.changed,
        "improved": run.improved,
        "alphabet": _alphabet_json(run.policy.alphabet),
        "first_action": run.policy.first_action,
        "route": run.route,
        "curve": run.curve,
    }
    tables = {name: getattr(run.policy, name) for name in _POLICY_ARRAYS}
    arrays = {name: table for name, table in tables.items() if table is not None}
    if run.learned:
        machine = run.learned.machine
        record["machine"] |= {
            "name": machine.name,
            "alphabet": _alphabet_json(machine.alphabet),
            "names": machine.states,
            "final": machine.final.tolist(),
            "next": machine.next.tolist(),
            "rewards": [list(map(_reward_json, row)) for row in machine.rewards],
        }
    if failure := run.failure:
        record["failure"] |= {
            "span": _span_json(failure.span, sources),
            "related": [(_span_json(span, sources), caption) for span, caption in failure.related],
        }
    if (traces := run.traces) is not None:
        record["traces"] = _alphabet_json(traces.alphabet)
        arrays |= {name: getattr(traces, name) for name in _TRACE_ARRAYS}
    return record, arrays


def run_from(record: Json, arrays: Arrays, sources: Sequence[Source]) -> Run:
    settings = Settings(**_settings_in(record))
    traces = None
    if "traces" in record:
        traces = Sample(_alphabet(record["traces"]), *(arrays[name] for name in _TRACE_ARRAYS))
    return Run(
        **{name: record[name] for name in _PLAIN},
        standard_error=record.get("standard_error"),
        settings=settings,
        constants=record["set"],
        curve=tuple((step, value) for step, value in record["curve"]),
        policy=Policy(
            _alphabet(record["alphabet"]),
            arrays["memory"],
            arrays["actions"],
            arrays.get("switches", NO_SWITCHES),
            record.get("first_action", 0),
            arrays.get("choices"),
            arrays.get("moves"),
        ),
        learned=record["machine"] and _learned(record["machine"]),
        events=tuple(Event(**one | {"trace": _trace(one["trace"])}) for one in record["events"]),
        route=tuple(record["route"]),
        failure=record["failure"] and _diagnostic(record["failure"], sources),
        traces=traces,
        horizon_counted=record.get("horizon_counted", False),
        changed=tuple(record["changed"])
        if "changed" in record
        else changed_settings(settings, STANDARD),
        improved=record.get("improved", vars(settings).get("paper") is False),
    )


_PLAIN = (
    *("learn", "algorithm", "task", "seed", "sweep", "steps", "seconds"),
    *("value", "sampled", "optimum", "solved_at"),
)
_TRACE_ARRAYS = ("letters", "rewards", "offsets", "ends")
_POLICY_ARRAYS = ("actions", "memory", "switches", "choices", "moves")
_ONCE_TAKEN = frozendict(
    qlearning="memory causes paper",
    qrm="plan shaping causes paper",
    jirp="max_states prove paper",
    srmi="noise max_states prove paper",
    advisorl="noise advice max_states prove paper",
    averaging="noise max_states prove paper",
    active="noise advice max_states prove",
)
"""A record without the key `improved` lists every setting, whether its algorithm took it or not."""


def _settings_in(record: Json) -> Json:
    settings = {name: _setting(value) for name, value in record["settings"].items()}
    if "improved" in record:
        return settings
    taken = f"steps seeds tolerance epsilon rate initial {_ONCE_TAKEN[record['algorithm']]}".split()
    # Before it had the setting, `qrm` did not plan.
    return {name: one for name, one in ({"plan": False} | settings).items() if name in taken}


def _setting_json(value: object) -> object:
    """JSON has no infinity, and the default of a user's setting may be that."""
    if isinstance(value, tuple):
        return list(map(_setting_json, value))
    return (
        {"float": repr(value)} if isinstance(value, float) and not math.isfinite(value) else value
    )


def _setting(value: Any) -> object:
    if isinstance(value, list):
        return tuple(map(_setting, value))
    return float(value["float"]) if isinstance(value, dict) else value


def _verdict(learned: Learned) -> Json:
    return {
        "states": learned.machine.live_states,
        "equivalent": learned.equivalent,
        "differs_on": _lists(learned.differs_on),
        "minimal": learned.minimal,
        "assumes": list(learned.assumes),
        "misfits": learned.misfits,
        "is_noisy": learned.is_noisy,
    }


def _learned(record: Json) -> Learned:
    machine = RewardMachine(
        record["name"],
        _alphabet(record["alphabet"]),
        tuple(record["names"]),
        np.array(record["final"], np.bool_),
        np.array(record["next"], np.int32),
        tuple(tuple(map(_reward, row)) for row in record["rewards"]),
    )
    assumes, differs_on = tuple(record["assumes"]), _trace(record["differs_on"])
    verdicts = (
        record["equivalent"],
        differs_on,
        record.get("misfits", 0),
        record.get("is_noisy", False),
    )
    return Learned(machine, record["minimal"], assumes, *verdicts)


def _reward_json(reward: Reward) -> Json | list[float | None]:
    """`[low, high, mode]` for the shapes that those describe, and the others by name."""
    shape, parameters = reward
    if shape in ("normal", "bernoulli"):
        return {"shape": shape, "parameters": parameters}
    return [reward.low, reward.high, parameters[1] if shape == "triangular" else None]


def _reward(record: Json | list[Any]) -> Reward:
    if isinstance(record, dict):
        return Reward.of(record["shape"], *record["parameters"])
    low, high, mode = record
    return Reward.uniform(low, high) if mode is None else Reward.triangular(low, mode, high)


def _span_json(span: Span | None, sources: Sequence[Source]) -> list[int] | None:
    if span is None or span.source not in sources:
        return None
    return [sources.index(span.source), span.start, span.end]


def _diagnostic(record: Json, sources: Sequence[Source]) -> Diagnostic:
    def span(place: list[int]) -> Span:
        return Span(sources[place[0]], place[1], place[2])

    return Diagnostic(
        record["message"],
        record["span"] and span(record["span"]),
        record["help"],
        tuple(record["notes"]),
        tuple((span(place), caption) for place, caption in record["related"] if place),
    )


def _alphabet_json(alphabet: Alphabet) -> Json:
    return {"labels": alphabet.labels, "letters": _lists(alphabet.letters)}


def _alphabet(record: Json) -> Alphabet:
    return Alphabet(tuple(record["labels"]), tuple(map(frozenset, record["letters"])))


def _lists(trace: Trace | None) -> list[list[str]] | None:
    return None if trace is None else [sorted(letter) for letter in trace]


def _trace(lists: list[list[str]] | None) -> Trace | None:
    return None if lists is None else tuple(map(frozenset, lists))
