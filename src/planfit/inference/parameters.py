"""A model's parameters. Each is estimated on a free scale, on which priors and people's differences are normal."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from planfit.arrays import Array
from planfit.errors import PlanfitError


@dataclass(frozen=True)
class Real:
    """A parameter that may be any number.

    Args:
        typical: The centre of its prior, where fitting starts.
        meaning: Ends the report's sentence "This parameter is ...".
        shared: One value for everyone, instead of one for each person.
        unit: The label of its axis in the report.
        average: The value of the average person, where that is fixed.
    """

    typical: float = 0.0
    meaning: str = ""
    _: KW_ONLY
    shared: bool = False
    unit: str = "Value"
    average: float | None = None

    bounds: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    prior_sd: ClassVar[float] = 3.0
    """Of the population's mean, on the free scale."""

    def __post_init__(self) -> None:
        low, high = self.bounds
        if not low < self.typical < high:
            raise PlanfitError(f"{type(self).__name__}({self.typical}) must lie between {low:g} and {high:g}.")

    def free(self, value: Array | float) -> Array:
        """A `value` on the unbounded scale on which it is estimated, in the same shape."""
        return np.asarray(value, float)

    def value(self, free: Array) -> Array:
        """The inverse of `free`."""
        return free


@dataclass(frozen=True)
class Positive(Real):
    """A parameter above 0, estimated as its log. It takes the arguments of `Real`."""

    typical: float = 1.0

    bounds: ClassVar[tuple[float, float]] = (0, math.inf)
    prior_sd: ClassVar[float] = 2.0

    def free(self, value: Array | float) -> Array:
        return np.log(value)

    def value(self, free: Array) -> Array:
        return np.exp(np.clip(free, -50, 50))


@dataclass(frozen=True)
class Share(Real):
    """A parameter between 0 and 1, estimated as its log odds. It takes the arguments of `Real`."""

    typical: float = 0.5

    bounds: ClassVar[tuple[float, float]] = (0, 1)
    prior_sd: ClassVar[float] = 1.5

    def free(self, value: Array | float) -> Array:
        return np.log(value) - np.log1p(np.negative(value))

    def value(self, free: Array) -> Array:
        return 1 / (1 + np.exp(-np.clip(free, -30, 30)))
