"""A negative log density as formulas in linear forms of x. Its tails, wells and poles are read from those."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import sympy
from scipy.sparse.csgraph import connected_components

from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array
from bvmsym.errors import PrecisionError
from bvmsym.formulas.compiled import vectorised
from bvmsym.formulas.enclosure import Enclosure, enclosure
from bvmsym.formulas.stable import stable
from bvmsym.formulas.terms import Terms, numeric_derivative
from bvmsym.symbols import OwnSymbol

CANCELLED = 1e-14
"""A sum this small beside its terms is taken for zero."""
UNDERFLOWS = 700.0


def flushed(values: Array, sizes: Array, tolerance: float = CANCELLED) -> Array:
    return np.where(np.abs(values) <= tolerance * sizes, 0.0, values)


def exactly(values: Array) -> Matrix:
    """For small questions of geometry, whose answers then depend on no unit or tolerance."""
    return Matrix(RATIONALS, RATIONALS.zeros(0)).from_floats(values)


def product(left: Array, right: Array, tolerance: float = CANCELLED) -> Array:
    """A matrix product whose exact zeros survive rounding."""
    return flushed(left @ right, np.abs(left) @ np.abs(right), tolerance)


@dataclass(frozen=True, eq=False)
class Ridges:
    """weight Σ_r formula(z_r; constants_r). Variable k of term r is forms[r, k] @ (1, x)."""

    formula: sympy.Expr
    variables: tuple[sympy.Symbol, ...]
    directions: tuple[int, ...]
    """For each variable, the first one whose form is parallel to its own."""
    constants: Mapping[sympy.Symbol, Array]
    forms: Array
    weight: float

    @classmethod
    def of(cls, terms: Terms, arguments: Array, weight: float) -> Ridges:
        """`arguments` has a row for each entry of the vector that the terms index, as a form in (1, x)."""
        formula, variables, forms, directions = _in_linear_forms(stable(terms.formula), terms.variables)
        data, values = tuple(terms.constants), terms.constants.values()
        slopes = np.empty((len(terms.index), len(forms), 1 + len(terms.variables)))
        for k, form in enumerate(forms):
            for i, coefficient in enumerate(form):
                slopes[:, k, i] = vectorised(coefficient, data)(*values)
        one = np.broadcast_to(np.eye(1, arguments.shape[1]), (len(slopes), 1, arguments.shape[1]))
        rows = product(slopes, np.concatenate([one, arguments[terms.index]], axis=1))
        return cls(formula, variables, directions, terms.constants, rows, weight).varying()

    def __len__(self) -> int:
        return len(self.forms)

    def __getitem__(self, terms: Array) -> Ridges:
        return replace(self, forms=self.forms[terms], constants={k: v[terms] for k, v in self.constants.items()})

    @property
    def is_one_way(self) -> bool:
        """Whether each term is a function of one direction alone."""
        return not any(self.directions)

    def directions_in(self, part: sympy.Expr) -> set[int]:
        return {way for way, variable in zip(self.directions, self.variables, strict=True) if part.has(variable)}

    @property
    def is_radial(self) -> bool:
        """Whether each term is a function of distances from some points, so that straight rays show all its tails."""

        def holds(part: sympy.Expr) -> bool:
            squares = [term.as_coeff_Mul() for term in part.args if term.has(*self.variables)]
            if part.is_Add and all(z.is_Pow and z.exp == 2 and z.base.is_Symbol for _, z in squares):
                if not squares:
                    return True
                return len({k > 0 for k, _ in squares}) == 1 and self.directions_in(part) == set(self.directions)
            return part not in self.variables and all(map(holds, part.args))

        return self.is_one_way or holds(self.formula)

    def varying(self) -> Ridges:
        return self[np.flatnonzero(self.forms[:, :, 1:].any(axis=(1, 2)))]

    def arguments(self, x: Array) -> list[Array]:
        """Each variable, with the terms along the last axis."""
        return [x @ rows[:, 1:].T + rows[:, 0] for rows in self.forms.transpose(1, 0, 2)]

    def at(self, z: Sequence[Array], formula: sympy.Expr | None = None) -> Array:
        """Each term without its weight, or another formula in the same symbols."""
        data = tuple(self.constants)
        function = vectorised(self.formula if formula is None else formula, self.variables + data, "numpy", data)
        return function(*z, *self.constants.values())

    def bounds(self, z: Sequence[Array]) -> Enclosure:
        """On each term with its weight."""
        values = {**dict(zip(self.variables, z, strict=True)), **self.constants}
        with np.errstate(over="ignore"):
            return Enclosure(*(self.weight * end for end in enclosure(self.formula, values, tuple(self.constants))))


def total(sums: Sequence[Ridges], arguments: Sequence[Sequence[Array]], rest: Array, usual: float) -> Array:
    """The rest plus all the sums, which is infinite where one is not defined.

    A value that overflowed counts as infinite only where the total is proved to lie far above its usual value.
    """
    with np.errstate(all="ignore"):
        value = np.asarray(
            sum((s.weight * (s.at(z) @ np.ones(len(s))) for s, z in zip(sums, arguments, strict=True)), rest)
        )
        if (lost := ~np.isfinite(value)).any():
            points = [[column[lost] for column in z] for z in arguments]
            least = sum((s.bounds(z).low.sum(axis=-1) for s, z in zip(sums, points, strict=True)), rest[lost])
            if ((least < usual + UNDERFLOWS) & (least > -np.inf)).any():  # a pole holds no mass
                raise PrecisionError(
                    "A formula of the model overflows double precision where the posterior may have mass.\n"
                    "Write it in a form that stays finite, or change the units."
                )
            value[lost] = np.inf
    return value


@dataclass(frozen=True, eq=False)
class Formulas:
    """The negative log density likelihood + prior, where constraints @ (1, x) ≥ 0."""

    likelihood: tuple[Ridges, ...]
    prior: tuple[Ridges, ...]
    constraints: Array
    is_light: bool = False
    """Whether the density is a log-concave one times a weight, so that its tails fall exponentially."""

    @property
    def size(self) -> int:
        return self.constraints.shape[1] - 1

    @property
    def sums(self) -> tuple[Ridges, ...]:
        return self.likelihood + self.prior

    @np.errstate(all="ignore")
    def plain_value(self, x: Array) -> Array:
        return sum((s.weight * s.at(s.arguments(x)).sum(axis=-1) for s in self.sums), np.zeros(x.shape[:-1]))

    def rough_value(self, x: Array) -> Array:
        """For searches. It is infinite outside the domain, and wherever floats fail."""
        with np.errstate(all="ignore"):
            total = self.plain_value(x)
            return np.where(np.isfinite(total) & (self.slack(x) >= 0).all(axis=-1), total, np.inf)

    def check_near(self, origin: Array, axes: Array) -> None:
        """Refuse formulas that overflow within reach of a density that is round in the given frame."""
        rays = np.random.default_rng(0).standard_normal((20, len(origin))) @ axes.T
        points = origin + np.append(0, 2.0 ** np.arange(-2, 6))[:, None, None] * np.vstack([rays, -rays])
        usual, values = self.rough_value(origin), self.rough_value(points)
        points = points[1:][(values[:-1] < usual + 40 + len(origin)) & (self.slack(points[1:]) > 0).all(axis=-1)]
        total(self.sums, [s.arguments(points) for s in self.sums], np.zeros(len(points)), float(usual))

    def slack(self, x: Array) -> Array:
        return product(np.concatenate([np.ones((*x.shape[:-1], 1)), x], axis=-1), self.constraints.T)

    def generic(self, x: Array) -> Array:
        """A point of the domain near an inner one, on none of the planes that the formulas single out."""
        if all(s.is_one_way for s in self.sums):
            return x
        step = np.random.default_rng(0).uniform(0.1, 0.3, len(x)) * np.where(x, x, 1)
        return x + step / max(1, (-2 * (self.constraints[:, 1:] @ step) / self.slack(x)).max(initial=0))

    def substituted(self, origin: Array, axes: Array) -> Formulas:
        """As a function of w, where x = origin + axes @ w. What no longer varies is left out."""
        change = np.block([[np.eye(1, 1 + axes.shape[1])], [origin[:, None], axes]])
        likelihood, prior = (
            tuple(kept for s in sums if len(kept := replace(s, forms=product(s.forms, change)).varying()))
            for sums in (self.likelihood, self.prior)
        )
        constraints = product(self.constraints, change)
        return Formulas(likelihood, prior, constraints[constraints[:, 1:].any(axis=1)], self.is_light)

    @cached_property
    def blocks(self) -> list[Array]:
        """The groups of unknowns that are independent of one another."""
        seen = np.vstack([self.constraints[:, 1:] != 0, *(s.forms[:, :, 1:].any(axis=1) for s in self.sums)]) * 1.0
        count, labels = connected_components(seen.T @ seen)
        return [np.flatnonzero(labels == label) for label in range(count)]


def prior_ridges(g: Sequence[Terms], p: int, weight: float) -> tuple[Ridges, ...]:
    """A convex quadratic form with cross terms becomes a sum of squares, which each have one direction.

    Any other stays as it is, since a difference of squares would cancel far out.
    """
    x, g = np.eye(p, p + 1, 1), [terms for terms in g if len(terms.index)]
    quadratic = [terms for terms in g if terms.is_quadratic]
    squares = []
    if any(any(_in_linear_forms(terms.formula, terms.variables)[3]) for terms in quadratic):
        P, q = (numeric_derivative(quadratic, order, np.zeros(p)) for order in (2, 1))
        squares = _squares(P, q, weight)
    sums = [Ridges.of(terms, x, weight) for terms in g if not (squares and terms in quadratic)]
    return tuple(s for s in sums + squares if len(s))


def _squares(P: Array, q: Array, weight: float) -> list[Ridges]:
    """½xᵀPx + qᵀx, up to a constant, or nothing where it is not convex."""
    size = np.sqrt(np.abs(P).diagonal())
    size[size == 0] = 1
    values, vectors = np.linalg.eigh(P / np.outer(size, size))
    kept = np.abs(values) > 1e-13 * np.abs(values).max()
    if (values[kept] < 0).any():
        return []
    values, vectors, slope = values[kept], flushed(vectors[:, kept], np.ones(1)), q / size
    left = flushed(slope - vectors @ (slope @ vectors), np.abs(slope).max(), 1e-11) * size
    z, k = OwnSymbol("z", real=True), OwnSymbol("k", real=True)
    squares = np.column_stack([slope @ vectors / values, vectors.T * size])[:, None]
    return [
        Ridges(k * z**2 / 2, (z,), (0,), {k: values}, squares, weight),
        Ridges(z, (z,), (0,), {}, np.append(0, left)[None, None], weight).varying(),
    ]


@lru_cache(maxsize=256)
def _in_linear_forms(
    formula: sympy.Expr, variables: tuple[sympy.Symbol, ...]
) -> tuple[sympy.Expr, tuple[sympy.Symbol, ...], list[list[sympy.Expr]], tuple[int, ...]]:
    """The formula in a new variable for each of its largest affine parts, with their coefficients and directions."""
    named: dict[sympy.Expr, sympy.Symbol] = {}

    def is_affine(part: sympy.Expr) -> bool:
        varying = [factor for factor in part.args if factor.has(*variables)]
        if part.is_Add or (part.is_Mul and len(varying) == 1):
            return all(map(is_affine, varying))
        return not varying

    def lifted(part: sympy.Expr) -> sympy.Expr:
        if not part.has(*variables):
            return part
        if is_affine(part):
            factor, form = part.as_independent(*variables, as_Add=False)
            if form.could_extract_minus_sign():
                factor, form = -factor, -form
            return factor * named.setdefault(form, OwnSymbol(f"form{len(named)}", real=True))
        if part.is_Add:
            linear = sympy.Add(*filter(is_affine, part.args))
            return sympy.Add(lifted(linear), *(lifted(term) for term in part.args if not is_affine(term)))
        return part.func(*map(lifted, part.args))

    outer = lifted(formula)
    forms = [[form.xreplace(dict.fromkeys(variables, sympy.S.Zero)), *map(form.diff, variables)] for form in named]
    slopes = [tuple(sympy.cancel(a / next(filter(None, form[1:]))) for a in form[1:]) for form in forms]
    return outer, tuple(named.values()), forms, tuple(map(slopes.index, slopes))
