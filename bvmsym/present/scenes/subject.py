"""What the pictures of one problem show, at one σ, γ and ξ, in one plane. Each part is computed on first use."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import sympy

from bvmsym.accuracy.prediction import Prediction
from bvmsym.arrays import Array
from bvmsym.errors import BvmError
from bvmsym.laws.scalar import Affine, ScalarLaw
from bvmsym.limit.functional import Marginal
from bvmsym.limit.law import LimitLaw
from bvmsym.present.laws import short_name
from bvmsym.present.scenes.plane import Surface, integrated, outline, sliced
from bvmsym.studies.comparison import Distance, Rescaled, predictor
from bvmsym.studies.rescaled import Coordinates
from bvmsym.theory.blocks import NESTED, Block
from bvmsym.theory.derivation import Derivation

DRAWS = 4000
ROUGH = 1e-4  # the quadrature's tolerance, which shrinks with σ as the distances do


@dataclass(frozen=True, eq=False)
class Panel:
    """One coordinate under the three laws, on the scale that the posterior really has."""

    name: sympy.Symbol
    block: Block
    """Of the true scale."""
    own_block: Block
    """Of the scale by which the coordinate is defined. The laws are those of name * that scale / the true one."""
    posterior: ScalarLaw
    limit: ScalarLaw
    paper: ScalarLaw | None
    """With the sign of a₀ mended. None where the paper has no law, or where it fixes the coordinate at zero."""
    is_collapsed: bool
    prior_is_fixed: bool
    names: tuple[str, str]
    """Of the true limit's law and of the paper's, with their parameters."""

    @property
    def laws(self) -> list[ScalarLaw]:
        return [law for law in (self.posterior, self.limit, self.paper) if law is not None]

    def quantiles(self, levels: tuple[float, ...]) -> Array:
        """A row for each law. They only frame a picture, so their errors, which cost twice as much, are left out."""
        return np.array([law._quantiles(np.array(levels)) for law in self.laws])


@lru_cache(maxsize=4)
def _coordinates(derivation: Derivation, counts: tuple[int, ...]) -> tuple[Coordinates, Coordinates | None]:
    geometry = derivation.geometry
    paper = None if geometry.construction.obstacle or counts else Coordinates(derivation, geometry.transform.law)
    return Coordinates(derivation, derivation.limit_law(counts or None)), paper


@lru_cache(maxsize=4)
def _limit(coordinates: Coordinates, c: sympy.Expr, xi: tuple[float, ...]) -> LimitLaw:
    """It stays as it is while σ moves along its path."""
    return Rescaled(coordinates, 1.0, 1.0, np.array(xi)).limit(c)


@lru_cache(maxsize=32)
def _of_limit(law: LimitLaw, own: LimitLaw, i: int) -> tuple[Marginal, ScalarLaw | None, str]:
    """The coordinate i of `own`, under `law`. A column is multiplied by its factor, so its row is divided by it."""
    basis = own.factorisation.given.basis
    marginal = Marginal(law.factorisation, basis.dual[[i]].T, 1 / basis.factors[i])
    if not marginal.touched:
        return marginal, None, "0"
    return marginal, law.marginal(marginal), short_name(marginal)


@dataclass(frozen=True, eq=False)
class Subject:
    derivation: Derivation
    sigma: float
    gamma: float
    xi: Array
    plane: tuple[int, int] = (0, 1)
    marginal: bool = False
    """With more than two unknowns: whether the others are integrated out, or held at x*."""
    with_paper: bool = True
    """Whether the paper's law, coordinates and letters are shown, where it has them."""
    held_c: float | None = None
    """The limit's c, where that is not σ/γ²."""
    counts: tuple[int, ...] = ()
    """In dark rows."""

    @property
    def _papers(self) -> Coordinates | None:
        return _coordinates(self.derivation, self.counts)[1] if self.with_paper else None

    @property
    def has_paper(self) -> bool:
        return self._papers is not None

    @property
    def coordinates(self) -> Coordinates:
        return _coordinates(self.derivation, self.counts)[0]

    @cached_property
    def posterior(self) -> Rescaled:
        """Past two unknowns it is sampled, which is quick enough to follow a slider."""
        return Rescaled(self.coordinates, self.sigma, self.gamma, self.xi, 0, DRAWS, 2, min(ROUGH, 0.01 * self.sigma))

    @cached_property
    def c(self) -> sympy.Expr:
        value = self.sigma / self.gamma**2 if self.held_c is None else self.held_c
        return sympy.Float(f"{value:.12g}") if value and not self.derivation.prior_is_fixed else sympy.S.Zero

    @cached_property
    def limit(self) -> LimitLaw:
        return _limit(self.coordinates, self.c, tuple(self.xi.tolist()))

    @cached_property
    def distance(self) -> Distance:
        return self.posterior.distance_to(self.limit)

    @cached_property
    def predicted(self) -> Prediction | None:
        """None where the first-order term is no guide."""
        settings = (self.sigma, self.gamma), tuple(self.xi.tolist()), self.held_c, 0.05
        try:
            return predictor(self.derivation, self.coordinates.law, *settings).prediction
        except BvmError:
            return None

    @cached_property
    def paper_distance(self) -> Distance | None:
        paper = self._papers
        if paper is None:
            return None
        if self.derivation.geometry.construction.verdict(False) == "holds":
            return self.distance
        if self._paper.is_singular:
            return Distance(1.0, 0.0, "singular")
        return self.posterior.distance_to_paper(self.c, paper)

    @cached_property
    def _paper(self) -> LimitLaw:
        """The paper's law, or the limit where the paper has none."""
        return self.limit if self._papers is None else _limit(self._papers, self.c, tuple(self.xi.tolist()))

    @cached_property
    def telling_coordinates(self) -> list[int]:
        """The paper's coordinates, or else the limit's: those on a boundary first, and collapsed ones last."""
        law = self._paper
        collapsed = [law.is_singular and _of_limit(law, law, i)[1] is None for i in range(law.size)]
        return sorted(most_telling(law), key=collapsed.__getitem__)

    def panel(self, i: int) -> Panel:
        (true, limit, name), (own, paper, papers) = (
            _of_limit(law, self._paper, i) for law in (self.limit, self._paper)
        )
        assert limit is not None
        if paper is not None and self.has_paper:
            paper = Affine(paper, 0.0, own.block.size(self.sigma, self.gamma) / true.block.size(self.sigma, self.gamma))
        laws: list[ScalarLaw] = [self.posterior.marginal(true), limit]
        if shift := true.offset.floats.item():
            laws, name = [Affine(each, -shift, 1.0) for each in laws], ""
        symbol, is_fixed = self._paper.factorisation.given.u[i], self.derivation.prior_is_fixed
        shown = paper if self.has_paper else None
        return Panel(symbol, true.block, own.block, laws[0], laws[1], shown, paper is None, is_fixed, (name, papers))

    @cached_property
    def surface(self) -> Surface:
        if self.marginal and self.derivation.model.p > 2:
            return integrated(self.posterior, self.plane)
        return sliced(self.posterior, self.plane)

    def outline(self, view: Array, solutions: bool) -> Array:
        """The corners of the domain, or of the solution set, as the plane shows it within the view."""
        return outline(self.derivation.geometry, self.plane, view, solutions, self.marginal)


def most_telling(law: LimitLaw) -> list[int]:
    """Its coordinates: the first of each block, from the smallest scale, and then the others."""
    blocks = law.factorisation.given.basis.block_of
    return sorted(range(len(blocks)), key=lambda i: (i > 0 and blocks[i] == blocks[i - 1], NESTED.index(blocks[i])))
