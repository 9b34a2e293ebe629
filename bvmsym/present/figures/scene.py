"""What the pictures of one problem show, at one σ, γ and ξ, in one plane. Each part is computed on first use."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array
from bvmsym.laws.scalar import Affine, ScalarLaw
from bvmsym.limit.functional import Marginal
from bvmsym.limit.law import LimitLaw
from bvmsym.present.figures.plane import Surface, integrated, outline, sliced
from bvmsym.studies.comparison import Distance, Rescaled
from bvmsym.studies.rescaled import Coordinates
from bvmsym.theory.blocks import NESTED, Block
from bvmsym.theory.derivation import Derivation

DRAWS = 4000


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

    @property
    def laws(self) -> list[ScalarLaw]:
        return [law for law in (self.posterior, self.limit, self.paper) if law is not None]

    def quantiles(self, levels: tuple[float, ...]) -> Array:
        """A row for each law. They only frame a picture, so their errors, which cost twice as much, are left out."""
        return np.array([law._quantiles(np.array(levels)) for law in self.laws])


@lru_cache(maxsize=4)
def _coordinates(derivation: Derivation) -> tuple[Coordinates, Coordinates | None]:
    geometry = derivation.geometry
    paper = None if geometry.construction.obstacle else Coordinates(derivation, geometry.transform.law)
    return Coordinates(derivation, geometry.limit), paper


@dataclass(frozen=True, eq=False)
class Scene:
    derivation: Derivation
    sigma: float
    gamma: float
    xi: Array
    plane: tuple[int, int] = (0, 1)
    marginal: bool = False
    """With more than two unknowns: whether the others are integrated out, or held at x*."""
    with_paper: bool = True
    """Whether the paper's law, coordinates and letters are shown, where it has them."""

    @property
    def _papers(self) -> Coordinates | None:
        return _coordinates(self.derivation)[1] if self.with_paper else None

    @property
    def coordinates(self) -> Coordinates:
        return _coordinates(self.derivation)[0]

    @cached_property
    def posterior(self) -> Rescaled:
        """Past two unknowns it is sampled, which is quick enough to follow a slider."""
        return Rescaled(self.coordinates, self.sigma, self.gamma, self.xi, 0, DRAWS, quadrature_up_to=2)

    @cached_property
    def c(self) -> sympy.Expr:
        return sympy.Float(self.sigma / self.gamma**2)

    @cached_property
    def distance(self) -> Distance:
        return self.posterior.distance(self.c)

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
        return self.posterior.limit(self.c, self._papers)

    @cached_property
    def _rows(self) -> Matrix:
        return self._paper.factorisation.given.basis.dual

    @cached_property
    def telling_coordinates(self) -> list[int]:
        """The paper's coordinates, or else the limit's: those on a boundary first, and collapsed ones last."""
        law = self._paper.factorisation.given
        blocks = law.basis.block_of
        collapsed = [not Marginal(self._paper.factorisation, self._rows[[i]].T).touched for i in range(len(blocks))]
        firsts = [i == 0 or blocks[i] != blocks[i - 1] for i in range(len(blocks))]
        return sorted(range(len(blocks)), key=lambda i: (collapsed[i], not firsts[i], NESTED.index(blocks[i])))

    def panel(self, i: int) -> Panel:
        law, limit = self._paper.factorisation.given, self.posterior.limit(self.c)
        # A column of the basis is multiplied by its factor, so the row that reads its coordinate is divided by it.
        true, own = (
            Marginal(factorisation, self._rows[[i]].T, 1 / law.basis.factors[i])
            for factorisation in (limit.factorisation, self._paper.factorisation)
        )
        paper = None
        if own.touched and self._papers is not None:
            ratio = own.block.size(self.sigma, self.gamma) / true.block.size(self.sigma, self.gamma)
            paper = Affine(self._paper.marginal(own), 0.0, ratio)
        laws: list[ScalarLaw] = [self.posterior.marginal(true), limit.marginal(true)]
        if shift := true.offset.floats.item():
            laws = [Affine(each, -shift, 1.0) for each in laws]
        return Panel(
            law.u[i], true.block, own.block, laws[0], laws[1], paper, not own.touched, self.derivation.prior_is_fixed
        )

    @cached_property
    def surface(self) -> Surface:
        if self.marginal and self.derivation.model.p > 2:
            return integrated(self.posterior, self.plane)
        return sliced(self.posterior, self.plane)

    def outline(self, view: Array, solutions: bool) -> Array:
        """The corners of the domain, or of the solution set, as the plane shows it within the view."""
        return outline(self.derivation.geometry, self.plane, view, solutions, self.marginal)
