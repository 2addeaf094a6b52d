"""AdvisoRL (Neider et al., 2021): JIRP whose hypotheses must be compatible with advice DFAs.

The loop is JIRP's, or SRMI's under noise. The advice acts in `revise`: inference looks only among
machines that pay where the advice allows, and drops any advice that an episode refutes.
"""

from dataclasses import replace

from rmlang.learning.algorithms.hidden import HIDDEN_SETTINGS, exact_unless_scored
from rmlang.learning.algorithms.registry import Given, Learner, algorithm
from rmlang.learning.algorithms.srmi import Srmi
from rmlang.model.settings import STANDARD, standard
lazy from rmlang.learning.algorithms.model_based import ModelBased
lazy from rmlang.learning.engine.loop import Loop

_ALL_ADVICE = replace(STANDARD["advice"], default="all")


@algorithm(
    "advisorl",
    standard(*HIDDEN_SETTINGS, "noise", "paper", advice=_ALL_ADVICE),
    infers=True,
    implied=exact_unless_scored,
)
def advisorl(loop: Loop, given: Given) -> Learner:
    return (Srmi if loop.settings.paper else ModelBased)(loop, given)
