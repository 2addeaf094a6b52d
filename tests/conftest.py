import sys

import pytest

from rmlang.experiment import plugins
from rmlang.learning.algorithms.catalogue import ALGORITHMS
from rmlang.machine_inference.plugged import METHODS


@pytest.fixture(autouse=True)
def plugins_forgotten(monkeypatch):
    """What one test loads or registers must not turn up in another."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(plugins, "_imported", loaded := {})
    for registry in ALGORITHMS, METHODS:
        monkeypatch.setattr(registry, "_entries", dict(registry))
        monkeypatch.setattr(registry, "_by_module", {})
    yield
    for name in loaded:
        sys.modules.pop(name, None)
