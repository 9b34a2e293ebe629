"""The paper's examples and the counterexamples, as problems for the general engine."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bvmsym.limit.statements import certificate
from bvmsym.model.model import Model
from bvmsym.model.priors.quadratic import GaussianPrior
from bvmsym.theory.derivation import Derivation, derive
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.problem import pose

IMPORT = "import bvmsym as bvm\n"


@dataclass(frozen=True)
class Example:
    """A problem on the orthant with g = ½‖x - x0‖²."""

    title: str
    A: list[list[Any]]
    noise: str
    x0: list[Any]
    x_true: list[Any]

    @cached_property
    def model(self) -> Model:
        return Model(self.A, self.noise, GaussianPrior(self.x0))

    @cached_property
    def derivation(self) -> Derivation:
        """Certified, since every verdict on the paper rests on it."""
        derivation = derive(pose(self.model, self.x_true))
        certificate(derivation).check()
        return derivation

    @property
    def geometry(self) -> Geometry:
        return self.derivation.geometry

    @property
    def code(self) -> str:
        """Python that leaves the derivation in `d`."""
        return (
            f"{IMPORT}model = bvm.Model(A={self.A}, noise={self.noise!r}, prior=bvm.GaussianPrior(x0={self.x0}))\n"
            f"d = bvm.derive(model, x_true={self.x_true})\n"
        )


EXAMPLES = {
    "example-2.1": Example("Example 2.1", [[1, 1]], "poisson", [4, 2], [1, 0]),
    "example-2.2": Example("Example 2.2", [[1, 1]], "poisson", [3, 3], [1, 0]),
    "example-3": Example("Example 3", [[1, 1]], "gaussian", [3, 2], [0.8, 0.2]),
    "example-4a": Example("Example 4, α = β", [[1, 1]], "poisson", [1, 1], [0, 0]),
    "example-4b": Example("Example 4, α ≠ β", [[1, 1]], "poisson", [2, 1], [0, 0]),
    "example-5": Example("Example 5", [[1, 1, 1, 1], [1, 1, 0, 0]], "poisson", [1, 3, 4, 1], [0, 0, 1, 1]),
    "wedge": Example("Wedge", [[1, 1], [0, 1]], "poisson", [1, 1], [0, 0]),
    "empty-image": Example(
        "Empty 2 × 2 image", [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1]], "poisson", [1] * 4, [0] * 4
    ),
    "gaussian-corner": Example("Gaussian corner", [[1, 1]], "gaussian", [1, 1], [0, 0]),
    "two-exponentials": Example("Two exponential directions", [[1, 1, 1]], "gaussian", [4, 2, 1], [0, 1, 0]),
    "classical": Example("Classical", [[1, 0], [1, 1]], "poisson", [0, 0], [1, 3]),
}
