"""Every tuned number of the search and of its budgets.

They were tuned on the generators of `benchmarks/`, with seeds below 200. Work is counted in nodes
and cells visited, so that results do not depend on the clock. Prices are in edges.
"""

from dataclasses import dataclass
from typing import NamedTuple

from rmlang.machine_inference.kernels import Move


@dataclass(frozen=True)
class Price:
    """Misfit costs weight * log(1 + misfit / knee), so a state must remove a share of it."""

    weight: float
    knee: float


class Stage(NamedTuple):
    """Some rounds of the search."""

    rounds: int | None
    """None for as many as the budget allows."""
    shares: frozendict[str, int]
    """What each proposer gets in a round, in the order of their turns."""
    typical: bool = False
    """Whether tables are judged on typical episodes, besides the counterexamples."""


@dataclass(frozen=True)
class Tuning:
    # Sharing the budget among proposers.
    stages: tuple[Stage, ...] = (
        Stage(1, frozendict(grafting=3, advice_product=1)),
        Stage(1, frozendict(wide_merging=3)),
        Stage(2, frozendict(state_merging=1, annealing=2)),
        Stage(None, frozendict(state_merging=10, em=3, annealing=3, wide_merging=20), typical=True),
    )
    """Cheap guesses come first, as most samples need only a small change to the last machine."""
    typical_nodes: int = 15_000
    """Enough of the first episodes to show how often things happen."""
    chance_misfit: float = 0.75
    """Chance alone takes the misfit of a blank table down to this share, so it is no progress."""
    progress: float = 0.9
    """A misfit below this share of the least so far is clearly closer to a fit."""

    # Budgets.
    first_try: float = 20e6
    """For each assumption in turn, so that a wrong one cannot use up the budget."""
    first_try_in_force: float = 80e6
    """The assumption that has served so far is the likeliest."""
    find: float = 700e6
    """A few seconds, after which a search that is getting no closer rarely succeeds."""
    find_divisor: int = 4
    """Each further assumption is less likely, and gets this many times less."""
    overtime: int = 6
    """How many times `find` a search may take while it keeps coming closer."""
    patience: int = 3
    """Failures in a row that end shrinking; and the multiple of the work at the last progress
    that ends overtime."""
    patience_per_effort: int = 2
    """More effort buys more tries, not only longer ones."""
    other_assumption: float = 1e5
    """To see if another assumption does as well, times the square of the states. It seldom does."""
    other_assumption_states: int = 7
    """Past this many states, that budget gets no larger."""
    uncompressed_steps: int = 2000
    """On more steps, the tree without any assumption is too large to try just in case."""
    shrink: float = 100e6
    """Small beside `find`, since a learner pays it for each new machine."""
    long_shrink: float = 200e6
    """Times the effort, where more effort was asked for and there is no proof."""
    separate_rewards: float = 25e6
    """It only moves edges, which takes less than shrinking."""
    prove: float = 20_000
    """In the solvers' units. Small machines are proved within it; large ones need far more."""
    provable_states: int = 14
    """A dense table from short episodes that is larger was never proved within the budget."""
    distinct_cells: int = 200_000
    """Of nodes by letters, in which to look for nodes that all clash. It takes a millisecond."""
    distinct_cells_per_unit: int = 10
    """Of the solvers' budget, so that a caller who wants less proof gets less of this one too."""
    decide: float = 100_000
    """In the solvers' units, to show that nothing fits, which spares a whole search."""
    decidable_states: int = 16
    """Past this `max_states`, a solver does not show that soon."""
    proof_retry_growth: int = 2
    """A proof that ran out of budget is tried again once the tree is this many times as large."""
    review_growth: int = 3
    """A machine that fits is reviewed once the sample is this many times as large."""
    solver_counterexamples: int = 3
    """How many join the encoding at a time. Few keep it small."""

    # Annealing.
    move_odds: frozendict[Move, int] = frozendict(
        {
            Move.REDIRECT_CELL: 4,
            Move.DROP_EDGE: 1,
            Move.REDIRECT_EDGE: 1,
            Move.SWAP_LETTERS: 1,
            Move.RESET_OR_IGNORE_LETTER: 1,
            Move.MOVE_START_OR_DROP_LOOPS: 1,
            Move.MERGE_INTO_ANY: 1,
            Move.MERGE_INTO_SUCCESSOR: 1,
            Move.ABSORB_SUCCESSOR: 1,
            Move.INSERT_GOAL: 1,
            Move.INSERT_GOAL_KEEPING_RESETS: 3,
            Move.COPY_TARGET: 1,
            Move.COPY_AND_CHANGE_TARGET: 1,
            Move.ALLOW_OTHER_ORDER: 2,
        }
    )
    """Most go to single cells, and to the ways in which tasks grow."""
    temperature: float = 0.5
    """A move that costs one edge is taken about one time in seven."""
    reset_price: float = 1.5
    """For a letter that leads everywhere to one state: more than one edge, less than two."""
    least_clash_misfit: float = 2.0
    """What one step against one other costs, so that a clash within one kind counts too."""
    advice_misfit: float = 2.0
    """A cell that breaks advice is as bad as the least clash."""
    idle_misfit: float = 4.0
    """A cell that moves on a step assumed to change nothing is worse."""
    near_price: Price = Price(160.0, 10.0)
    """A low knee, so that the few steps of a counterexample pay for a state."""
    rising_prices: tuple[Price, ...] = (
        Price(40.0, 100.0),
        Price(100.0, 100.0),
        Price(200.0, 100.0),
        Price(200.0, 20.0),
    )
    """At the first only states that explain much are kept; at the last, nearly any."""
    shrinking_prices: tuple[Price, ...] = (
        Price(20.0, 100.0),
        Price(50.0, 100.0),
        Price(120.0, 100.0),
        Price(200.0, 20.0),
    )
    """They start lower still, so that a table that fits gives up states."""
    repair_price: Price = Price(600.0, 100.0)
    """High, so that a proposal that nearly fits keeps its states."""
    strict_price: Price = Price(1e6, 1.0)
    """No saving in states or edges makes up for any misfit."""
    near_misfit: float = 60
    """A misfit that a few more states can remove."""
    near_tries: int = 3
    """How often to add those states before the next proposer's turn."""
    new_states: int = 4
    """How many one run of annealing may add, so that it cannot just memorise paths."""
    structural_moves: int = 8
    """A cell has a move to each state, and about this many others."""
    longest_run_states: int = 12
    """Past this many states, runs get no longer, so that other proposers get their turn."""
    counterexamples: int = 4
    """How many join the working set at a time. Few keep judging fast."""

    # Separating noisy rewards.
    entropy_price: float = 1 / 8
    """An edge is worth having if it makes the rewards e^8 times as likely."""
    paying_nodes: int = 4000
    """The length of the paths to rewards that are compared: enough to tell means apart."""
    ordinary_nodes: int = 1000
    """Of the first episodes, so that edges are also judged where nothing pays."""
    separating_sweeps: int = 4
    """Few moves keep a table fitting, so each is tried several times."""

    # Grafting.
    longest_graft: int = 32
    """A longer path is mostly detours, and has too many variants."""
    longest_rejoining: int = 4
    """Branches that lead back are shorter than this, as each is tried with every target."""
    graft_state_factor: float = 1.2
    """A graft with one more state must have this many times less misfit."""

    # The product with advice.
    unadvised_work: float = 50e6
    """For a table that ignores the advice. If that is hard too, the advice is not the obstacle."""

    # State merging.
    merging_work_per_share: float = 10e6
    """Enough tries to confirm a size, where rewards are frequent."""
    merging_letters: int = 256
    """With more, the graph of nodes by letters is too large and too sparse."""
    merging_states: tuple[int, ...] = (16, 16, 16, 16, 16, 16, 32, 64)
    """A try draws its limit from these. A bad one costs more, the longer it may go on."""
    merging_deviation: float = 0.3
    """Of the logarithm of the random factor on each score: it reorders only close calls."""
    merging_factors: int = 1021
    """How many factors a try draws. A prime, so that they do not repeat in step with the states."""
    loop_factor: float = 1.2
    """Most cells of a task are self-loops, so those need less evidence."""
    loop_bonus: float = 3.0
    """With no evidence either way, a self-loop wins."""
    least_evidence: float = 1e-3
    """Steps that always agree still break a tie."""
    confirmations: int = 3
    """How many tries must reach a size, since one wrong merge makes any size possible."""

    # State merging on many short episodes.
    wide_nodes_per_leaf: int = 16
    """Longer episodes share too few steps with each other, so merges have little evidence."""
    wide_cells: int = 4_000_000
    """Of nodes by letters. Later episodes are left out, to bound the memory."""
    wide_states: int = 256
    """The scores take memory by the square of the states."""
    least_wide_states: int = 8
    """A sample that could not support so many states is left to the other proposers."""
    large_states: int = 12
    """Up to this size, the other proposers find a machine and a solver proves it minimal."""
    wide_compression: float = 1.4
    """What the episodes show, over the length of a table that is believed. Wrong merges give 1."""
    sure_compression: float = 2.2
    """Below this, tries can agree on a table with a wrong merge in it."""
    annealed_states: int = 30
    """Up to this size, annealing may shrink a table that is not sure."""
    rival_share: float = 1.0
    """Scores are log odds, so their difference says how likely the better target is right."""
    plain_lead: float = 10.0
    """Odds of e^10 to one. Waiting for a better merge takes several times the work, for nothing."""
    wide_loop_bonus: float = 0.1
    """It only breaks ties, as a large machine need not be a task."""
    wide_deviations: tuple[float, ...] = (0.15, 0.15, 0.4)
    """In turn. Most are small, since a lead is a difference of two scores. A large one gets past
    a wrong merge that looks clear."""
    wide_patience: int = 40
    """Tries in a row that find no smaller table, after which an unconfirmed one is taken."""
    wide_shrink: float = 700e6
    """For all those tries together: as much again as `find`."""
    wide_node_work: int = 5000
    """For each node, in one try. One that goes right takes under half of that."""
    task_loop_share: float = 0.25
    """A table with more self-loops may be a task, which annealing's moves are made to shrink."""

    # Expectation maximisation. Its number of states is compiled into its kernels.
    em_unusual_share: float = 0.005
    """The share of unusual steps from which it does better than annealing alone."""
    em_shares_per_start: int = 3
    """So that one start takes the place of half of a round's annealing."""
    em_roundings: int = 14
    """A start that has not settled by then is better replaced."""
    em_steps_per_rounding: int = 5
    """A rounding changes little from one step to the next."""
    em_settled: int = 3
    """This many roundings in a row with one misfit end a start."""
    em_repair_gain: float = 0.8
    """Repairs go on while each leaves less than this share of the misfit."""
    em_staying_starts: float = 0.7
    """The share of starts that favour self-loops, as tasks do and dense machines do not."""
    em_momentum_range: tuple[float, float] = (0.3, 3)
    """Limits the change that is repeated, so that it cannot overshoot far."""
    em_prior_count: float = 1e-4
    """Keeps what was never seen possible."""
    em_least_chance: float = 1e-7
    """Lets a transition that has died out come back."""

    # What each operation counts as, so that a unit of work takes about as long everywhere.
    work_per_call: int = 20_000_000
    """The most for one call of a kernel, so that budgets and Ctrl-C act soon."""
    call_work: int = 30_000
    """Python's part in calling a kernel."""
    setup_work: int = 100_000
    """Python's part in building a working set or a graph."""
    unusual_node_work: int = 4
    """Such a node is noted, where a usual one is only counted."""
    judged_cell_work: int = 8
    """Clearing and reading a cell's counts."""
    moved_cell_work: int = 6
    """Copying, renumbering and pricing a cell."""
    checked_node_work: int = 5
    """The passes over the whole tree that find counterexamples."""
    included_node_work: int = 100
    """Sorting a node of the working set."""
    em_node_work: int = 400
    """A node's products of vectors and matrices."""
    em_transition_work: int = 20
    """Normalising one probability."""


TUNING = Tuning()
