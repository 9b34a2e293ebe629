"""The Bernstein-von Mises theorem for non-regular generalised linear inverse problems, exactly and numerically."""

from bvmsym.api.derivation import Derivation, derive
from bvmsym.api.posterior import Posterior, posterior, simulate
from bvmsym.api.verification import verify
from bvmsym.errors import (
    BvmError,
    CertificateError,
    ConvergenceError,
    EmptyInteriorError,
    ImpossibleDataError,
    ImproperPosteriorError,
    InputError,
    NoConstructionError,
    NonUniqueSolutionError,
    NoSolutionError,
    NotConvexError,
    NotSymmetricError,
    OutsideDomainError,
    PrecisionError,
    RoundingError,
    ShapeError,
    TooLargeError,
)
from bvmsym.model.domains import Box, Monotone, Orthant, Polyhedron, Reals
from bvmsym.model.losses import QuantileLoss
from bvmsym.model.noise import GaussianNoise, PoissonNoise
from bvmsym.model.priors import FlatPrior, GaussianPrior, QuadraticPrior
from bvmsym.model.random_problems import random_problem
from bvmsym.model.specification import Model

__all__ = [
    "Box",
    "BvmError",
    "CertificateError",
    "ConvergenceError",
    "Derivation",
    "EmptyInteriorError",
    "FlatPrior",
    "GaussianNoise",
    "GaussianPrior",
    "ImpossibleDataError",
    "ImproperPosteriorError",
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
    "Posterior",
    "PrecisionError",
    "QuadraticPrior",
    "QuantileLoss",
    "Reals",
    "RoundingError",
    "ShapeError",
    "TooLargeError",
    "derive",
    "posterior",
    "random_problem",
    "simulate",
    "verify",
]
