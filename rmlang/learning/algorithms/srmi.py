"""SRMI (Corazza, Gavran and Neider, 2022): JIRP for rewards with bounded noise.

A step is a counterexample only if its transition's rewards would then spread over more than
`noise`. Inference allows the same width, and gives each transition the mean of what it has paid.
Without `noise`, which the paper needs, the default learner works the noise out from the rewards.
"""

from rmlang.learning.algorithms.hidden import HIDDEN_SETTINGS, published_needs_noise
from rmlang.learning.algorithms.jirp import Jirp
from rmlang.learning.algorithms.registry import Given, Learner, algorithm
from rmlang.model.settings import standard
lazy from rmlang.learning.algorithms.model_based import ModelBased
lazy from rmlang.learning.engine.loop import Loop

_LEAST_GAP, _GAP_DIVISOR = 1000, 10
"""Means are estimated again after 1,000 steps and a tenth, so estimates cost little in all."""


@algorithm(
    "srmi", standard(*HIDDEN_SETTINGS, "noise", "paper"), infers=True, implied=published_needs_noise
)
def srmi(loop: Loop, given: Given) -> Learner:
    return (Srmi if loop.settings.paper else ModelBased)(loop, given)


class Srmi(Jirp):
    def run_qrm_until_counterexample(self, steps: int | None = None) -> None:
        """Or until the means are due. If the hypothesis still fits, revising changes only those."""
        if self.settings.noise:
            steps = _LEAST_GAP + self.loop.steps // _GAP_DIVISOR
        super().run_qrm_until_counterexample(steps)
