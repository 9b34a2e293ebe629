"""The Bernstein-von Mises theorem for non-regular generalised linear inverse problems, exactly and numerically."""

from bvmsym.api.atlas import Atlas, atlas
from bvmsym.api.derivation import Derivation, derive
from bvmsym.api.files import check_file, load
from bvmsym.api.posterior import Posterior, posterior, simulate
from bvmsym.api.sections import gaussian_posterior
from bvmsym.api.teaching import problem_sheet
from bvmsym.api.tomography import Scan, synthetic_scan
from bvmsym.api.verification import verify
from bvmsym.errors import (
    BvmError,
    CertificateError,
    ConvergenceError,
    EmptyInteriorError,
    FileError,
    ImpossibleDataError,
    ImproperPosteriorError,
    InputError,
    NoConstructionError,
    NonUniqueSolutionError,
    NoPredictionError,
    NoSolutionError,
    NotConvexError,
    NotSymmetricError,
    OtherOrderError,
    OutsideDomainError,
    PrecisionError,
    RoundingError,
    ShapeError,
    TooLargeError,
    UndecidedError,
)
from bvmsym.inputs.files.arrays import read_array
from bvmsym.laws.losses import QuantileLoss
from bvmsym.model.domains import Box, Monotone, Orthant, Polyhedron, Reals, Simplex
from bvmsym.model.model import Model
from bvmsym.model.noise.families import (
    BinomialNoise,
    ExponentialFamily,
    GammaNoise,
    GaussianNoise,
    PoissonNoise,
    SubbotinNoise,
)
from bvmsym.model.priors.kinks import LaplacePrior, TotalVariationPrior
from bvmsym.model.priors.markov import GaussianMarkovPrior, LogCoshPrior
from bvmsym.model.priors.prior import FlatPrior
from bvmsym.model.priors.quadratic import GaussianPrior, QuadraticPrior
from bvmsym.model.priors.weights import BetaPrior, BoundaryWeight, DirichletPrior, GammaPrior
from bvmsym.model.random_problems import random_problem
from bvmsym.paper.sections.gaussian import tail_ratio
from bvmsym.paper.sections.transforms import lemma_5
from bvmsym.spect.phantom import phantom
from bvmsym.spect.scanner import system_matrix
from bvmsym.widgets.opening import browse_claims, check_my_answer, explore, explore_scan

__all__ = [
    "Atlas",
    "BetaPrior",
    "BinomialNoise",
    "BoundaryWeight",
    "Box",
    "BvmError",
    "CertificateError",
    "ConvergenceError",
    "Derivation",
    "DirichletPrior",
    "EmptyInteriorError",
    "ExponentialFamily",
    "FileError",
    "FlatPrior",
    "GammaNoise",
    "GammaPrior",
    "GaussianMarkovPrior",
    "GaussianNoise",
    "GaussianPrior",
    "ImpossibleDataError",
    "ImproperPosteriorError",
    "InputError",
    "LaplacePrior",
    "LogCoshPrior",
    "Model",
    "Monotone",
    "NoConstructionError",
    "NoPredictionError",
    "NoSolutionError",
    "NonUniqueSolutionError",
    "NotConvexError",
    "NotSymmetricError",
    "Orthant",
    "OtherOrderError",
    "OutsideDomainError",
    "PoissonNoise",
    "Polyhedron",
    "Posterior",
    "PrecisionError",
    "QuadraticPrior",
    "QuantileLoss",
    "Reals",
    "RoundingError",
    "Scan",
    "ShapeError",
    "Simplex",
    "SubbotinNoise",
    "TooLargeError",
    "TotalVariationPrior",
    "UndecidedError",
    "atlas",
    "browse_claims",
    "check_file",
    "check_my_answer",
    "derive",
    "explore",
    "explore_scan",
    "gaussian_posterior",
    "lemma_5",
    "load",
    "phantom",
    "posterior",
    "problem_sheet",
    "random_problem",
    "read_array",
    "simulate",
    "synthetic_scan",
    "system_matrix",
    "tail_ratio",
    "verify",
]
