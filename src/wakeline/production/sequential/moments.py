"""Running sums, which are all that the tests keep of their values."""

import math
from collections.abc import Sequence
from operator import mul

from msgspec import Struct

from wakeline.core.proportions import Z_95


class Moments(Struct, array_like=True, gc=False):
    """The count, sum and sum of squares of some values."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    @classmethod
    def of(cls, values: Sequence[float]) -> "Moments":
        return cls(len(values), sum(values), sum(map(mul, values, values)))

    def add(self, other: "Moments") -> None:
        self.count += other.count
        self.total += other.total
        self.squares += other.squares

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else 0.0

    @property
    def variance(self) -> float:
        return max(0.0, self.squares / self.count - self.mean**2) if self.count else 0.0

    @property
    def standard_error(self) -> float:
        return math.sqrt(self.variance / max(1, self.count - 1))

    @property
    def is_binary(self) -> bool:
        """For values from 0 to 1: whether all were one or the other."""
        return self.total == self.squares

    def mirrored(self) -> "Moments":
        """The moments of 1 − x."""
        rest = self.count - self.total
        return Moments(self.count, rest, max(0.0, rest - self.total + self.squares))

    def interval(self, z: float = Z_95) -> tuple[float, float]:
        """An approximate interval for a mean from 0 to 1: Agresti and Coull's if the values are binary."""
        centre, error = self.mean, self.standard_error
        if self.is_binary:
            count = self.count + z * z
            centre = (self.total + z * z / 2) / count
            error = math.sqrt(centre * (1 - centre) / count)
        return max(0.0, centre - z * error), min(1.0, centre + z * error)
