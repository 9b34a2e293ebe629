"""A limit law, as numbers, assembled from its independent components."""

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix, beside
from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.inference.chains.sampled import Sampled
from bvmsym.inference.density import DRAWS, Density, Effort
from bvmsym.inference.neg_log_density import Kinks, NegLogDensity, Summand, square_root
from bvmsym.inference.quadrature.tabulated import convolved
from bvmsym.laws.estimate import Estimate, Estimates, error_of, estimated, to_float
from bvmsym.laws.gamma_sum import GammaSum
from bvmsym.laws.gammas import Gammas
from bvmsym.laws.named import NamedLaw
from bvmsym.laws.normal import Normal
from bvmsym.laws.point import Point
from bvmsym.laws.scalar import Affine, ScalarLaw
from bvmsym.laws.vector import VectorLaw
from bvmsym.limit.component_laws import ComponentLaw, OnCone, OnHalfLine, OnSimplices, OnSpace, logarithm
from bvmsym.limit.components import Component, Factorisation
from bvmsym.limit.functional import Marginal
from bvmsym.limit.restricted import PriorFactor, prior_factors
from bvmsym.limit.restricted_law import OnSolutionSet, on_solution_set
from bvmsym.theory.blocks import DATA_CURVATURE, PRIOR_CURVATURE, PRIOR_SLOPE
from bvmsym.theory.limit import ConeLaw

Piece = Component | PriorFactor


class LimitLaw(VectorLaw):
    """The law of the rescaled coordinates in the limit, for numerical c and ξ."""

    def __init__(self, factorisation: Factorisation) -> None:
        if symbols := sorted(map(str, sympy.Tuple(factorisation.c, *factorisation.xi).free_symbols)):
            raise InputError(f"{symbols[0]} is a symbol, and this needs numbers. Give it a value.")
        self.factorisation, self.size = factorisation, len(factorisation.given.u)

    @cached_property
    def phi(self) -> NegLogDensity:
        """On the support."""
        return self.exponent.unweighted()

    @cached_property
    def exponent(self) -> NegLogDensity:
        """φ, less the weight's logarithm."""
        law, c = self.factorisation.given, self.factorisation.c
        constraints = law.floats_at(law, float(c))
        root = curvature_root(law, law.rows.identity(self.size)) * _floats(law.basis.factors)
        linear = _floats(law.linear_at(c, self.factorisation.xi))
        kinks = law.floats_at(law.kinks, float(c))
        parts = Summand.square(root), *Kinks.of(kinks, np.zeros(len(kinks)))
        forms = law.floats_at(law.weight, float(c))
        whole = NegLogDensity(linear, parts, constraints, np.zeros(len(constraints)))
        whole = whole.with_weight(forms, np.zeros(len(forms)), law.weight.powers.floats[:, 0])
        for factor in prior_factors(law.restricted):
            whole += on_solution_set(factor).exponent.reframed(np.zeros(factor.size), factor.basis.floats.T)
        return whole

    @cached_property
    def _laws(self) -> dict[Piece, ComponentLaw]:
        return {component: self._law(component) for component in self.factorisation.pieces}

    @property
    def method(self) -> str:
        methods = ["closed form", "quadrature", "sampling"]
        return max((law.method for law in self._laws.values()), key=methods.index, default=methods[0])

    @property
    def order(self) -> float:
        return min((law.order for law in self._laws.values()), default=np.inf)

    @property
    def is_singular(self) -> bool:
        return sum(component.size for component in self.factorisation.pieces) < len(self._stretch)

    @cached_property
    def log_mass(self) -> Estimate:
        basis = beside(*(component.basis for component in self.factorisation.pieces))
        volume = logarithm(basis.field.to_sympy(basis.volume())) + float(np.log(self._stretch).sum())
        weight, c = self.factorisation.law.weight, float(self.factorisation.c)
        volume += weight.powers.floats[weight.levels == PRIOR_SLOPE].sum() * np.log(c or 1)
        masses = [law.log_mass for law in self._laws.values()]
        return Estimate(volume + sum(masses), sum(map(error_of, masses)))

    @cached_property
    def _moments(self) -> tuple[Any, Any]:
        mean, covariance = np.zeros((2, self.size)), np.zeros((2, self.size, self.size))
        for component, law in self._laws.items():
            (first, second), M = law.moments, self._map(component)
            own = np.flatnonzero(M.any(axis=1))  # a moment may be infinite, and must then meet no zero
            mean[:, own] += _mapped(M[own], first), _mapped(np.abs(M[own]), error_of(first))
            covariance[:, own[:, None], own] += [
                _mapped(rows, _mapped(rows, values).T)
                for rows, values in ((M[own], second), (np.abs(M[own]), error_of(second)))
            ]
        return estimated(*mean), estimated(*covariance)

    def mode(self) -> Array:
        return sum((self._map(component) @ law.mode for component, law in self._laws.items()), np.zeros(self.size))

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        draws = np.zeros((self.size, count))
        for component, law in self._laws.items():
            moved = (M := self._map(component)).any(axis=1)
            draws[moved] += M[moved] @ law.draw(count, rng).T
        return draws.T

    def from_uniform(self, chances: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Points along the first axis and their log weights, from a row of uniform variables for each coordinate."""
        points, logs, used = np.zeros(chances.shape), np.zeros(chances.shape[1]), 0
        for component, law in self._laws.items():
            moved = (M := self._map(component)).any(axis=1)
            own, weights = law.from_uniform(chances[used : used + component.size], rng)
            points[moved] += M[moved] @ own.T
            logs, used = logs + weights, used + component.size
        return points, logs

    @property
    def log_normalising_constant(self) -> Estimate:
        """log ∫weight·exp(-φ) over the cone."""
        if self.is_singular:
            raise InputError("This law lies on a set of no volume, so it has no density.")
        return self.log_mass

    @property
    def normalising_constant(self) -> Estimate:
        log = self.log_normalising_constant
        with np.errstate(over="ignore"):
            return Estimate(np.exp(log), np.exp(log) * np.expm1(log.error) if log.error else 0)

    def mean(self) -> Estimates:
        return self._moments[0]

    def cov(self) -> Estimates:
        return self._moments[1]

    def _logpdf(self, points: Array) -> tuple[Array, float]:
        constant = self.log_normalising_constant
        return -self.exponent.on_domain(points) - constant, constant.error

    def coordinate(self, i: int) -> ScalarLaw:
        factorisation = self.factorisation
        law = self.marginal(marginal := Marginal(factorisation, self._rows[[i]].T))
        return Affine(law, -marginal.offset.floats.item(), 1 / float(factorisation.given.basis.factors[i]))

    def constraints(self) -> tuple[Array, Array]:
        return self.exponent.constraints, self.exponent.slack

    @cached_property
    def _rows(self) -> Matrix:
        return self.factorisation.given.basis.dual

    def marginal(self, marginal: Marginal) -> ScalarLaw:
        shift = 0.0 if marginal.parts[0] else float(marginal.length) * marginal.offset.floats.item()
        return Affine(self._summed(marginal), shift, 1.0) if shift else self._summed(marginal)

    def _summed(self, marginal: Marginal) -> ScalarLaw:
        named, unnamed = marginal.parts
        laws: list[ScalarLaw] = list(named)
        if len(named) > 1 and (summed := _gamma_sum(named)) is not None:
            laws = [summed]
        rows = [
            (self._law(component, integrated=True), float(marginal.unit) * row.floats[0]) for component, row in unnamed
        ]
        powers = np.concatenate([[], *(component.powers.floats[:, 0] for component, _ in marginal.touched)])
        is_smooth = len(laws) + len(rows) == 1 or (powers == np.rint(powers)).all()
        if len(rows) == 1 and not laws and isinstance(own := rows[0][0], OnSolutionSet) and own.method != "closed form":
            return own.density.marginal(rows[0][1])  # it knows whether each moment exists
        if is_smooth and all(_has_quadrature(law) for law, _ in rows):
            _require_light(law for law, _ in rows)
            laws += [law.density.marginal(row) for law, row in rows]  # type: ignore[attr-defined]
            return reduce(convolved, laws) if laws else Point(0.0)
        if self.factorisation.law.extra and not self.factorisation.law.restricted and self._whole is not None:
            return self._whole.marginal(marginal.on_u)
        _require_light(law for law, _ in rows)
        rng = np.random.default_rng(3)
        draws = sum(law.draw(2 * DRAWS, rng) @ row for law, row in rows) + sum(law.rvs(2 * DRAWS, rng) for law in laws)
        return Sampled(np.asarray(draws)[None])

    @cached_property
    def _whole(self) -> Density | None:
        """With kinks the components have further coordinates, so quadrature may serve the whole law and not them."""
        exponent = self.exponent
        if self.size > Effort.quadrature_up_to or len(exponent.weight.powers):
            return None
        return Density.of(exponent)

    @cached_property
    def _stretch(self) -> Array:
        return _floats(self.factorisation.stretch)

    def _map(self, component: Piece) -> Array:
        return (self._stretch[:, None] * component.basis.floats)[: self.size]

    def _law(self, component: Piece, integrated: bool = False) -> ComponentLaw:
        """With `integrated`, one that has a density for quadrature, if it is small enough."""
        if isinstance(component, PriorFactor):
            return on_solution_set(component)
        integrated &= component.size <= Effort.quadrature_up_to
        if "_laws" in self.__dict__ and (isinstance(self._laws[component], OnCone) or not integrated):
            return self._laws[component]
        kind: type[ComponentLaw] = OnCone
        if not component.rows.height:
            kind = OnSpace
        elif component.size == 1 and not component.forms.height:
            kind = OnHalfLine
        elif not integrated and component.mixture is not None:
            kind = OnSimplices
        return kind(
            component,
            curvature_root(self.factorisation.law, component.basis),
            _floats(self.factorisation.linear(component)),
        )


def _require_light(laws: Iterable[ComponentLaw]) -> None:
    if any(law.order <= 4 for law in laws):
        raise InputError(
            "This sums independent parts of a prior with heavy tails, and its law is not computed.\n"
            "Ask for each part's own, or use d.fixed_prior_limit().rvs."
        )


def _has_quadrature(law: ComponentLaw) -> bool:
    if isinstance(law, OnSolutionSet):
        return law.factor.size <= Effort.quadrature_up_to and law.density.method == "quadrature"
    return law.method == "quadrature"


def _gamma_sum(laws: Sequence[NamedLaw]) -> GammaSum | None:
    """For a Normal and Gamma variables, where some shape is not whole."""
    normals = [law for law in laws if isinstance(law, Normal)]
    gammas = [law.summed for law in laws if isinstance(law, Gammas) and law.summed]
    pairs = [pair for shapes in gammas for pair in shapes.items()]
    if len(normals) + len(gammas) < len(laws) or all(isinstance(shape, int) for _, shape in pairs):
        return None
    scales, shapes = map(_floats, zip(*pairs, strict=True))
    return GammaSum(scales, shapes, sum(law.mean() for law in normals), sum(law.var() for law in normals))


def curvature_root(law: ConeLaw, basis: Matrix) -> Array:
    """Rows R with |Rb|² = (basis @ b)ᵀ∇²φ(basis @ b). The products are exact, so flat directions stay flat."""
    rows, (first, second) = (
        [np.zeros((0, basis.width))],
        (basis[law.basis.places(k)] for k in (DATA_CURVATURE, PRIOR_CURVATURE)),
    )
    if first.pattern.any():
        H = law.truth.H.floats
        if (H >= 0).all():
            rows.append(np.sqrt(H) * _product_in_floats(law.loading, first))
        else:  # with misfit data, only the sum over the rows need be positive
            rows.append(square_root(law.curvatures[DATA_CURVATURE].floats) @ first.floats)
    if second.pattern.any():
        rows.append(square_root(law.solution.B.floats) @ (law.basis.blocks[PRIOR_CURVATURE] @ second).floats)
    return np.vstack(rows)


def _product_in_floats(left: Matrix, right: Matrix) -> Array:
    """Exactly, unless it is tall and its floats lose hardly any digits."""
    if left.height > 200:
        product, sizes = left.floats @ right.floats, (np.abs(left.floats) @ np.abs(right.floats)).max(axis=0)
        if np.linalg.svd(product[:, sizes > 0] / sizes[sizes > 0], compute_uv=False)[-1] > 1e-4:
            return np.asarray(product)
    return (left @ right.like(right.field.shortened(right.entries))).floats


def _mapped(M: Array, values: Array) -> Array:
    """M @ values, in which a zero of M leaves an infinite value out."""
    if np.isfinite(values := np.asarray(values)).all():
        return M @ values
    with np.errstate(invalid="ignore"):
        return np.array([row[row != 0] @ values[row != 0] for row in M])


def _floats(values: Iterable[sympy.Expr]) -> Array:
    return np.array([to_float(sympy.S(value)) for value in values])
