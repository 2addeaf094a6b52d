"""The registries, with the built-in algorithms in them. Importing this loads no kernel."""

from rmlang.learning.algorithms import (  # noqa: F401 (each registers itself)
    active,
    advisorl,
    averaging,
    hrm,
    jirp,
    qlearning,
    qrm,
    srmi,
)
from rmlang.learning.algorithms.registry import ALGORITHMS as ALGORITHMS
from rmlang.machine_inference.plugged import METHODS
from rmlang.model.algorithm import Catalogue
from rmlang.model.settings import OWN_INFERENCE


def catalogue() -> Catalogue:
    return Catalogue(ALGORITHMS, (OWN_INFERENCE, *METHODS))
