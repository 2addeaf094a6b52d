"""The proposers, by the names under which `Tuning.stages` gives them their shares."""

from rmlang.inference.search.advice_product import AdviceProduct
from rmlang.inference.search.annealing import Annealing
from rmlang.inference.search.em import ExpectationMaximisation
from rmlang.inference.search.grafting import Grafting
from rmlang.inference.search.local_annealing import LocalAnnealing
from rmlang.inference.search.rounds import Proposers
from rmlang.inference.search.state_merging import StateMerging

PROPOSERS: Proposers = frozendict(
    local_annealing=LocalAnnealing,
    grafting=Grafting,
    advice_product=AdviceProduct,
    state_merging=StateMerging,
    em=ExpectationMaximisation,
    annealing=Annealing,
)
