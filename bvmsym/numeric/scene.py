"""What the pictures of one problem show, at one σ, γ and ξ, in one plane. Each part is computed on first use."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import sympy

from bvmsym.algebra.hull import Hull, Vector
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.rationals import RATIONALS
from bvmsym.numeric.comparison import Distance, Rescaled
from bvmsym.numeric.density import Density
from bvmsym.numeric.estimate import Array
from bvmsym.numeric.limit_law import NumericLaw
from bvmsym.numeric.rescaled import Coordinates
from bvmsym.numeric.scalar.base import ScalarLaw
from bvmsym.theory.atlas.family import forms
from bvmsym.theory.derive import Derived
from bvmsym.theory.functional import Marginal

DRAWS = 4000
GRID = np.sinh(np.linspace(-2.6, 2.6, 49)) * 1.1
"""Standard deviations, closer together near the middle."""


@dataclass(frozen=True, eq=False)
class Panel:
    """One coordinate, on its true scale, under the three laws.

    The paper's is None where it has none, or fixes it at zero.
    """

    name: sympy.Symbol
    block: int
    """Of the true scale."""
    posterior: ScalarLaw
    limit: ScalarLaw
    paper: ScalarLaw | None
    is_collapsed: bool


@lru_cache(maxsize=4)
def _coordinates(derived: Derived) -> tuple[Coordinates, Coordinates | None]:
    analysis = derived.analysis
    return Coordinates(derived, analysis.limit), None if analysis.construction.obstacle else Coordinates(
        derived, analysis.transform.law
    )


@dataclass(frozen=True, eq=False)
class Scene:
    derived: Derived
    sigma: float
    gamma: float
    xi: Array
    plane: tuple[int, int] = (0, 1)
    marginal: bool = False
    """With more than two unknowns: whether the others are integrated out, or held at x*."""

    @property
    def coordinates(self) -> Coordinates:
        return _coordinates(self.derived)[0]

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
        paper = _coordinates(self.derived)[1]
        if paper is None:
            return None
        if self.derived.analysis.construction.verdict(False) == "holds":
            return self.distance
        return (
            Distance(1.0, 0.0, "singular")
            if self._paper.is_singular
            else self.posterior.distance_to_paper(self.c, paper)
        )

    @cached_property
    def _paper(self) -> NumericLaw:
        return self.posterior.limit(self.c, _coordinates(self.derived)[1])

    @cached_property
    def _rows(self) -> Matrix:
        return self._paper.split.law.basis.whole.inverse()

    @cached_property
    def telling_coordinates(self) -> list[int]:
        """The paper's coordinates, or else the limit's: those on a boundary first, and collapsed ones last."""
        law = self._paper.split.law
        blocks = np.repeat(range(4), law.basis.dims)
        collapsed = [not Marginal(self._paper.split, self._rows[[i]].T).touched for i in range(len(blocks))]
        firsts = [i == 0 or blocks[i] != blocks[i - 1] for i in range(len(blocks))]
        return sorted(range(len(blocks)), key=lambda i: (collapsed[i], not firsts[i], (2, 0, 3, 1).index(blocks[i])))

    def panel(self, i: int) -> Panel:
        law, limit = self._paper.split.law, self.posterior.limit(self.c)
        true, printed = (
            Marginal(split, self._rows[[i]].T, law.basis.factors[i]) for split in (limit.split, self._paper.split)
        )
        exists, collapsed = (
            _coordinates(self.derived)[1] is not None,
            not printed.touched or printed.block != true.block,
        )
        paper = self._paper.marginal(printed) if exists and not collapsed else None
        return Panel(law.u[i], true.block, self.posterior.marginal(true), limit.marginal(true), paper, collapsed)

    @cached_property
    def surface(self) -> tuple[Array, Array]:
        """Points of the plane on a grid that fits the posterior, and -log density there, less its least value."""
        coordinates, (i, j) = self.coordinates, self.plane
        steps, grid = (
            coordinates.W * coordinates.scales(self.sigma, self.gamma),
            np.stack(np.meshgrid(GRID, GRID), axis=-1),
        )
        centre, p = coordinates.x_star[[i, j]], len(steps)
        if self.marginal and p > 2:
            from scipy.ndimage import gaussian_filter

            density = self.posterior.density
            draws = density.draws.reshape(-1, p) @ steps[[i, j]].T
            centred, edges = draws - draws.mean(axis=0), np.linspace(-6, 6, 50)
            root = np.transpose(np.linalg.qr(centred, mode="r")) / np.sqrt(len(draws))
            across, up = np.linalg.solve(root, centred.T)
            counts = np.histogram2d(up, across, bins=edges)[0]
            middles = (edges[1:] + edges[:-1]) / 2
            points = centre + draws.mean(axis=0) + np.stack(np.meshgrid(middles, middles), axis=-1) @ root.T
            heights = -np.log(gaussian_filter(counts, 1.3) + 1e-9)
            return points, heights - heights.min()
        if p == 2:
            frame, axes = self.posterior.density.frame, steps[[i, j]]
        else:
            axes = np.eye(2) * min(self.sigma, self.gamma)
            energy = self.posterior.energy.reframed(np.zeros(p), np.linalg.solve(steps, np.eye(p)[:, [i, j]] @ axes))
            moving = np.abs(coordinates.law.problem.setting.C.floats[:, [i, j]]).any(axis=1)
            frame = Density.of(
                type(energy)(energy.linear, energy.parts, energy.walls[moving], energy.slack[moving])
            ).frame
        heights = np.minimum(frame.energy.value(grid), 1e6)
        return centre + (frame.origin + grid @ frame.axes.T) @ axes.T, heights - heights[
            frame.energy.inside(grid)
        ].min()

    def outline(self, view: Array, solutions: bool) -> Array:
        """The corners of the domain, or of the solution set, as the plane shows it within the view."""
        analysis = self.derived.analysis
        setting, x = analysis.problem.setting, analysis.solution.x_star
        p, others = x.height, np.setdiff1d(range(x.height), self.plane)
        equations = stack(setting.A if solutions else setting.A[:0], x.identity(p)[others[: 0 if self.marginal else p]])
        hull = Hull.space(p + 1).cut((0,) * p + (1,)).meet(*_forms(beside(equations, -(equations @ x))))
        return corners(hull.cut(*_forms(beside(setting.C, -setting.d))), self.plane, view)


def corners(hull: Hull, axes: tuple[int, ...], view: Array) -> Array:
    """A polyhedron's shadow on some axes, cut to the view, with its corners in order. One axis lies along y = 0."""
    size = len(hull.forms[0])
    for axis, ends in zip(axes, view, strict=True):
        for side, end in zip((1, -1), ends, strict=True):
            above, below = float(end).as_integer_ratio()
            hull = hull.cut((*(side * below * (k == axis) for k in range(size - 1)), -side * above))
    points = sorted({(*(ray[k] / ray[-1] for k in axes), 0.0)[:2] for ray, _ in hull.rays if ray[-1]})
    chain: list[tuple[float, ...]] = []
    for half in (points, points[::-1]):  # Andrew's monotone chain
        start = len(chain)
        for point in half:
            while len(chain) > start + 1 and np.linalg.det(np.subtract([chain[-1], point], chain[-2])) <= 0:
                chain.pop()
            chain.append(point)
        chain = chain[:-1]
    return np.reshape(chain or points, (-1, 2))


def _forms(rows: Matrix) -> list[Vector]:
    rational = rows if rows.field is RATIONALS else Matrix(RATIONALS, RATIONALS.zeros(0)).from_floats(rows.floats)
    return forms(rational) if rows.height else []
