"""The proposers, by the names under which `Tuning.stages` gives them their shares."""

from rmlang.machine_inference.search.advice_product import AdviceProduct
from rmlang.machine_inference.search.annealing import Annealing
from rmlang.machine_inference.search.em import ExpectationMaximisation
from rmlang.machine_inference.search.grafting import Grafting
from rmlang.machine_inference.search.rounds import Proposers
from rmlang.machine_inference.search.state_merging import StateMerging
from rmlang.machine_inference.search.wide_merging import WideMerging

PROPOSERS: Proposers = frozendict(
    grafting=Grafting,
    advice_product=AdviceProduct,
    wide_merging=WideMerging,
    state_merging=StateMerging,
    em=ExpectationMaximisation,
    annealing=Annealing,
)
