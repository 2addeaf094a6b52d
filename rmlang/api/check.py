"""Analysing a spec without training."""

from rmlang.analysis import checks
from rmlang.api.load import SpecOrPath, as_spec


def check(spec: SpecOrPath) -> checks.Analysis:
    """Sizes, optima and warnings. Raises `RmlangError` if a cause is false."""
    return checks.check(as_spec(spec))
