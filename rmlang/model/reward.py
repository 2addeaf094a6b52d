"""What one transition of a machine pays: a number, or a distribution."""

import math
from random import Random
from typing import Literal, NamedTuple

type Shape = Literal["constant", "uniform", "triangular", "normal", "bernoulli"]


class Reward(NamedTuple):
    """Build one with the method named for its shape. Those turn a distribution with only one value
    into a constant, so that the two compare equal."""

    shape: Shape
    parameters: tuple[float, ...]
    """The arguments of that method."""

    @classmethod
    def constant(cls, value: float) -> Reward:
        return cls("constant", (value,))

    @classmethod
    def uniform(cls, low: float, high: float) -> Reward:
        return cls.constant(low) if low == high else cls("uniform", (low, high))

    @classmethod
    def triangular(cls, low: float, mode: float, high: float) -> Reward:
        return cls.constant(low) if low == high else cls("triangular", (low, mode, high))

    @classmethod
    def normal(cls, mean: float, deviation: float) -> Reward:
        return cls("normal", (mean, deviation)) if deviation else cls.constant(mean)

    @classmethod
    def bernoulli(cls, chance: float, amount: float = 1.0, base: float = 0.0) -> Reward:
        """Pays `base`, and with that chance `amount` more. Only `plus` has need of a base."""
        if chance == 0 or amount == 0:
            return cls.constant(base)
        if chance == 1:
            return cls.constant(base + amount)
        return cls("bernoulli", (chance, amount, base))

    @classmethod
    def of(cls, shape: Shape, *parameters: float) -> Reward:
        reward: Reward = getattr(cls, shape)(*parameters)
        return reward

    @property
    def mean(self) -> float:
        shape, values = self.shape, self.parameters
        if shape == "constant" or shape == "normal":
            return values[0]
        if shape == "uniform":
            return (values[0] + values[1]) / 2
        if shape == "triangular":
            return (values[0] + values[1] + values[2]) / 3
        chance, amount, base = values
        return base + chance * amount

    @property
    def deviation(self) -> float:
        """The standard deviation."""
        match self.shape:
            case "constant":
                return 0.0
            case "uniform":
                return self.width / math.sqrt(12)
            case "triangular":
                low, mode, high = self.parameters
                return math.hypot(mode - low, high - mode, high - low) / 6
            case "normal":
                return self.parameters[1]
            case "bernoulli":
                chance, amount, _ = self.parameters
                return abs(amount) * math.sqrt(chance * (1 - chance))

    @property
    def low(self) -> float:
        return self._bounds[0]

    @property
    def high(self) -> float:
        return self._bounds[1]

    @property
    def width(self) -> float:
        low, high = self._bounds
        return high - low

    @property
    def is_bounded(self) -> bool:
        return self.shape != "normal"

    @property
    def _bounds(self) -> tuple[float, float]:
        shape, values = self.shape, self.parameters
        if shape == "normal":
            return -math.inf, math.inf
        if shape == "bernoulli":
            _, amount, base = values
            return base + min(amount, 0), base + max(amount, 0)
        return values[0], values[-1]

    def plus(self, amount: float) -> Reward:
        shape, values = self.shape, self.parameters
        if shape == "normal":
            return self.normal(values[0] + amount, values[1])
        if shape == "bernoulli":
            return self.bernoulli(values[0], values[1], values[2] + amount)
        return self.of(shape, *(value + amount for value in values))

    def draw(self, random: Random) -> float:
        shape, values = self.shape, self.parameters
        match shape:
            case "constant":
                return values[0]
            case "uniform":
                return random.uniform(values[0], values[1])
            case "triangular":
                low, mode, high = values
                return random.triangular(low, high, mode)
            case "normal":
                return random.normalvariate(values[0], values[1])
            case "bernoulli":
                chance, amount, base = values
                return base + amount if random.random() < chance else base


ZERO = Reward.constant(0.0)
