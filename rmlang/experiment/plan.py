"""From a spec and what the user asks for, to jobs."""

import itertools
import math
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from rmlang import limits
from rmlang.compiler.constants import overriding
from rmlang.compiler.semantics.settings import swept_value
from rmlang.diagnostics import RmlangError, did_you_mean, error
from rmlang.experiment.job import Job, jobs_of
from rmlang.experiment.variants import Variants
from rmlang.learning.algorithms.catalogue import catalogue
from rmlang.model.algorithm import Learn
from rmlang.model.settings import Setting
from rmlang.model.spec import Constant, Spec

_INSTEAD_OF_SWEEPING = frozendict(
    {
        "seed": "`--seeds N` runs N seeds, counting up from `--seed FIRST`",
        "seeds": "`--seeds N` runs N seeds, counting up from `--seed FIRST`",
        "discount": "declare `const gamma = 0.9`, write `discount = gamma`, and sweep `gamma`",
        "task": "list the tasks in the `learn` block, or write `task = all`",
        "advice": "write a `learn` block for each choice of advice",
    }
)


@dataclass(frozen=True)
class Plan:
    """All that decides an experiment's results, besides the spec's text. It is stored as JSON."""

    set: Mapping[str, Constant] = field(default_factory=dict)
    only: Sequence[str] = ()
    steps: int | None = None
    seeds: int | None = None
    seed: int = 0
    sweep: Mapping[str, Sequence[Constant]] = field(default_factory=dict)
    save_traces: bool = False


def resolved(plan: Plan, spec: Spec) -> Plan:
    """The plan with its names checked, and each swept value read from its text."""
    for name, least in ("steps", 1), ("seeds", 1), ("seed", 0):
        if (value := getattr(plan, name)) is not None:
            plan = replace(plan, **{name: whole(name, value, least)})  # type: ignore[arg-type]
    plan = replace(plan, only=[_composed(name) for name in plan.only])
    learns = _chosen(spec, plan.only)
    _refuse_if_too_many(math.prod(map(len, plan.sweep.values())))
    sweep = {}
    for written, values in plan.sweep.items():
        name = _composed(written)
        if not values:
            raise error(f"the sweep of `{name}` has no values")
        if name in spec.constants:
            read = [overriding(name, spec.constants[name], value) for value in values]
        elif name == "steps" and plan.steps:
            raise error("`steps` is both given and swept")
        else:
            setting = _swept_setting(name, learns, spec)
            read = [_read(name, setting, value) for value in values]
        sweep[name] = list(dict.fromkeys(read))
    return replace(plan, sweep=sweep)


def whole(name: str, value: Any, least: int) -> int:
    most, is_number = limits.WHOLE_NUMBER - 1, isinstance(value, Real)
    if is_number and least <= value <= most and value == int(value):
        return int(value)
    hint = "`seeds` says how many seeds to run, and `seed` the first of them"
    raise error(
        f"`{name}` must be a whole number, at least {least} and at most {most:,}, "
        f"not {value!r:.40}",
        help=hint if name.startswith("seed") and not is_number else None,
    )


def jobs_for(plan: Plan, variants: Variants) -> list[Job]:
    """In the order of sweep point, learn block, seed and task."""
    jobs: list[Job] = []
    for spec, learn, point in _experiments(plan, variants):
        _refuse_if_too_many(len(jobs) + learn.settings.seeds * len(learn.tasks))
        for seed in range(plan.seed, plan.seed + learn.settings.seeds):
            jobs += jobs_of(spec, learn, seed, point, plan.save_traces)
    return jobs


def _experiments(
    plan: Plan, variants: Variants
) -> Iterator[tuple[Spec, Learn, dict[str, Constant]]]:
    """A block that does not take a swept setting is run once, not once for each value."""
    seen = set()
    for values in itertools.product(*plan.sweep.values()):
        full = dict(zip(plan.sweep, values, strict=True))
        spec = variants.at(full)
        for learn in _chosen(spec, plan.only):
            # Looked up anew, since a notebook may have redefined it after loading the spec.
            algorithm = catalogue().algorithms[learn.algorithm]
            takes = algorithm.settings
            point = {n: v for n, v in full.items() if n in spec.constants or n in takes}
            if (key := (learn.name, *point.items())) in seen:
                continue
            seen.add(key)
            changes = {name: n for name in ("steps", "seeds") if (n := getattr(plan, name))}
            for name in point.keys() - spec.constants.keys():
                changes[name] = _read(name, takes[name], point[name])
            for name in learn.written.keys() - takes.keys():
                raise error(f"`{algorithm.name}` no longer uses `{name}`", learn.span)
            settings = algorithm.settings_from(learn.written, changes, learn.span)
            yield spec, replace(learn, settings=settings), point


def _chosen(spec: Spec, only: Sequence[str]) -> list[Learn]:
    if not spec.learns:
        raise error(
            f"{spec.source.name} has no `learn` block, so there is nothing to run",
            notes=["the `learn` blocks of imported files do not count"] if spec.included else [],
            help="add `learn qrm {}` to train with the machine given, or `learn jirp {}` to learn "
            "it too; `rmlang check` analyses a spec without training",
        )
    names = [learn.name for learn in spec.learns]
    for name in only:
        if name not in names:
            hint = did_you_mean(name, names) or f"it has: {', '.join(names)}"
            raise error(f"{spec.source.name} has no `learn` block named `{name}`", help=hint)
    return [learn for learn in spec.learns if not only or learn.name in only]


def _swept_setting(name: str, learns: Sequence[Learn], spec: Spec) -> Setting:
    algorithms = catalogue().algorithms
    taken = [algorithms[learn.algorithm].settings for learn in learns]
    if any(name in own and own[name].is_list for own in taken):
        hint = "write a `learn` block for each of its values"
        raise error(f"cannot sweep `{name}`, which is a list", help=hint)
    names = {
        own
        for algorithm in algorithms.values()
        for own, setting in algorithm.settings.items()
        if own != "seeds" and setting.kind != "advice" and not setting.is_list
    }
    if name not in names:
        known = [*spec.constants, *sorted(names.intersection(itertools.chain(*taken)))]
        declare = "to sweep anything else, declare a `const`, use it in that place, and sweep it"
        raise error(
            f"cannot sweep `{name}`",
            notes=[f"these can be swept: {', '.join(known)}"],
            help=_INSTEAD_OF_SWEEPING.get(name) or did_you_mean(name, known) or declare,
        )
    for own in taken:
        if setting := own.get(name):
            return setting
    raise error(f"cannot sweep `{name}`: no `learn` block here takes that setting")


def _read(name: str, setting: Setting, value: object) -> Any:
    if setting.kind == "inference":
        setting = replace(setting, choices=tuple(catalogue().inference_methods))
    try:
        return swept_value(name, setting, value)
    except RmlangError as failure:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        first = failure.diagnostics[0]
        message = f"cannot sweep `{name}` over `{text:.80}`: {first.message}"
        raise error(message, help=first.help) from None


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _refuse_if_too_many(runs: int) -> None:
    if runs > limits.RUNS:
        raise error(f"this experiment has more runs than the limit of {limits.RUNS:,}")
