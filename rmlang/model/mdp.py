"""The labelled Markov decision process, as sparse tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Bools, Floats, Ints, Offsets
from rmlang.model.display import views

_VANISHED = 1e-10
"""A weight at which a reward no longer shows in any figure."""


@dataclass(frozen=True, eq=False)
class Variable:
    """One variable's value in every state. With `names`, a value is an index into them."""

    values: Offsets
    names: tuple[str, ...] | None = None

    def show(self, state: int) -> str:
        value = int(self.values[state])
        return self.names[value] if self.names else str(value)


@dataclass(frozen=True, eq=False)
class GridLayout:
    """What a grid looks like. Arrays are indexed by [y, x]."""

    rows: tuple[str, ...]
    """One character a cell: `#` a wall, `@` a start, `.` floor, or the tile's own."""
    solid: Bools
    """Which cells are walls."""
    wall_right: Bools
    """Which cells have a thin wall on their right; `wall_below` likewise."""
    wall_below: Bools


@dataclass(frozen=True, eq=False, repr=False)
class Mdp:
    """The outcomes of (state, action) are `offsets[pair]:offsets[pair + 1]` of the four outcome
    arrays, where `pair = state * len(actions) + action`. Each has a positive probability.

    A state that is only entered by outcomes that end the episode has no outcomes of its own.
    """

    actions: tuple[str, ...]
    alphabet: Alphabet
    offsets: Offsets
    successor: Ints
    probability: Floats
    letter: Ints
    ends: Bools
    starts: Ints
    start_probability: Floats
    discount: float
    horizon: int
    variables: Mapping[str, Variable] = field(default_factory=dict)
    """On a grid these include `x` and `y`."""
    grid: GridLayout | None = None
    reward: Floats | None = None
    """What a Gymnasium environment itself pays for each outcome."""

    @property
    def states(self) -> int:
        return (len(self.offsets) - 1) // len(self.actions)

    @property
    def may_end(self) -> bool:
        """Whether the environment can end an episode by itself, while the future still counts."""
        return bool(self.ends.any()) or self.discount**self.horizon > _VANISHED

    def outcomes(self, state: int, action: int) -> range:
        pair = state * len(self.actions) + action
        return range(self.offsets[pair], self.offsets[pair + 1])

    def moves(self, state: int) -> Iterator[tuple[int, int]]:
        """Every (action, outcome) of a state."""
        for action in range(len(self.actions)):
            for outcome in self.outcomes(state, action):
                yield action, outcome

    @property
    def likeliest_start(self) -> int:
        return int(self.starts[self.start_probability.argmax()])

    def likeliest_outcome(self, state: int, action: int) -> int:
        return max(self.outcomes(state, action), key=self.probability.__getitem__)

    def describe(self, state: int) -> str:
        values = [f"{name} = {variable.show(state)}" for name, variable in self.variables.items()]
        return ", ".join(values) or f"state {state}"

    def __repr__(self) -> str:
        return f"<Mdp: {self.states:,} states, {len(self.actions)} actions>"

    def _repr_svg_(self) -> str:
        return views["world_svg"](self)
