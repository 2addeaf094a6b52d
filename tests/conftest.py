import pytest

from rmlang.learning.algorithms.catalogue import ALGORITHMS
from rmlang.machine_inference.plugged import METHODS


@pytest.fixture(autouse=True)
def registries_as_they_were(monkeypatch):
    """What one test registers must not turn up in another's suggestions."""
    for registry in ALGORITHMS, METHODS:
        monkeypatch.setattr(registry, "_entries", dict(registry))
