"""Loss functions that have a name."""

from dataclasses import dataclass

from bvmsym.arrays import Array
from bvmsym.inputs.arguments import probability


@dataclass(frozen=True)
class QuantileLoss:
    """Σ z(1[z > 0] - level) over the entries of the error z. Its estimator is each coordinate's quantile."""

    level: float

    def __post_init__(self) -> None:
        probability("level", self.level)

    def __call__(self, error: Array) -> Array:
        """For errors, estimate less truth, along the last axis."""
        return (error * ((error > 0) - float(self.level))).sum(axis=-1)
