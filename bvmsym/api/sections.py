"""The paper's other statements, as features for any model."""

from collections import UserDict

from bvmsym.frozen import extended
from bvmsym.inputs.given import TableLike
from bvmsym.model.model import Model
from bvmsym.paper.sections import gaussian, poisson, transforms
from bvmsym.present.documents.document import Document
from bvmsym.present.sections import bias_document, conditions_document, formulas_document, gaussian_document
from bvmsym.present.shown import Shown
from bvmsym.present.worked import qualified
from bvmsym.theory.derivation import Derivation


class Bias(Shown, poisson.Bias):
    derivation: Derivation

    def document(self) -> Document:
        return qualified(self.derivation, bias_document(self))


class Conditions(Shown, transforms.Conditions):
    def document(self) -> Document:
        return conditions_document(self)


class Formulas(Shown, UserDict[str, poisson.Pair]):
    """By name, each with `printed`, `derived` and `agrees`."""

    def document(self) -> Document:
        return formulas_document(self.data)


class GaussianPosterior(Shown, gaussian.Gaussian):
    def document(self) -> Document:
        return gaussian_document(self)


def gaussian_posterior(model: Model, y: TableLike | None = None) -> GaussianPosterior:
    """Section 4.1's posterior (8) in the symbol ν, with Proposition 1. It ignores the domain. y may be left out.

    It has `mean`, `covariance`, `rank_condition`, `q`, `P`, `C`, `D`, `sigma_eigenvalues` and `gamma_eigenvalues`.
    """
    return extended(GaussianPosterior, gaussian.gaussian_posterior(model, y))
