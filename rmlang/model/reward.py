"""What one transition of a machine pays: a number, or a bounded distribution."""

from typing import NamedTuple


class Reward(NamedTuple):
    """Constant where `low == high`; otherwise triangular if there is a `mode`, else uniform."""

    low: float
    high: float
    mode: float | None = None

    @classmethod
    def constant(cls, value: float) -> Reward:
        return cls(value, value)

    @property
    def mean(self) -> float:
        if self.low == self.high:
            return self.low
        if self.mode is None:
            return (self.low + self.high) / 2
        return (self.low + self.mode + self.high) / 3

    @property
    def width(self) -> float:
        return self.high - self.low

    def plus(self, amount: float) -> Reward:
        mode = None if self.mode is None else self.mode + amount
        return Reward(self.low + amount, self.high + amount, mode)


ZERO = Reward(0.0, 0.0)
