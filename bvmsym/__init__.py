"""The Bernstein-von Mises theorem for non-regular generalised linear inverse problems, exactly and numerically."""

from bvmsym.api.derivation import Derivation, derive
from bvmsym.api.verification import verify
from bvmsym.errors import (
    BvmError,
    CertificateError,
    EmptyInteriorError,
    InputError,
    NoConstructionError,
    NonUniqueSolutionError,
    NoSolutionError,
    NotConvexError,
    NotSymmetricError,
    OutsideDomainError,
    RoundingError,
    ShapeError,
    TooLargeError,
)
from bvmsym.model.domains import Box, Monotone, Orthant, Polyhedron, Reals
from bvmsym.model.noise import GaussianNoise, PoissonNoise
from bvmsym.model.priors import FlatPrior, GaussianPrior, QuadraticPrior
from bvmsym.model.specification import Model

__all__ = [
    "Box",
    "BvmError",
    "CertificateError",
    "Derivation",
    "EmptyInteriorError",
    "FlatPrior",
    "GaussianNoise",
    "GaussianPrior",
    "InputError",
    "Model",
    "Monotone",
    "NoConstructionError",
    "NoSolutionError",
    "NonUniqueSolutionError",
    "NotConvexError",
    "NotSymmetricError",
    "Orthant",
    "OutsideDomainError",
    "PoissonNoise",
    "Polyhedron",
    "QuadraticPrior",
    "Reals",
    "RoundingError",
    "ShapeError",
    "TooLargeError",
    "derive",
    "verify",
]
