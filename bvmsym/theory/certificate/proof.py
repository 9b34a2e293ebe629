"""The certificate: six steps that prove the limit, and then the laws that are named in it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import sympy

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.field import OutsideFieldError
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.errors import CertificateError
from bvmsym.model.in_field import ModelInField
from bvmsym.model.region import family_bounds
from bvmsym.symbols import c
from bvmsym.theory.blocks import DATA_CURVATURE, PRIOR_CURVATURE
from bvmsym.theory.certificate.arithmetic import Scalars, in_closed_forms, magnitudes, negligible, require
from bvmsym.theory.certificate.claimed import Monomial, claimed_constraints, coefficients, direction, in_field, monomial
from bvmsym.theory.certificate.closed_forms import ClosedForms, Element, Number, ties_of
from bvmsym.theory.certificate.data import Posed, likelihood_at
from bvmsym.theory.certificate.factors import check_product
from bvmsym.theory.certificate.growth import check_proper, is_solid
from bvmsym.theory.certificate.kinks import (
    check_same_kinks,
    kept_kinks,
    kinks_at,
    lifted_cone,
    lifted_exponent,
    lifted_limit,
    one_sided,
    without_kinks,
)
from bvmsym.theory.certificate.limit import ProvedLimit, check_support
from bvmsym.theory.certificate.marginals import check_marginal, check_scale
from bvmsym.theory.certificate.names import NamedLaws, Powers
from bvmsym.theory.certificate.rescaled import Blocks, Exponent, limit_constraints, limit_exponent
from bvmsym.theory.certificate.restricted import check_level, check_proper_prior, prove_prior
from bvmsym.theory.certificate.restricted_laws import check_prior_factors, marginals_across
from bvmsym.theory.certificate.series import Expansion, RowExpansion, expand_prior
from bvmsym.theory.certificate.weight import check_weight, limit_of_weight

STEPS = ("KKT", "basis", "exponent", "support", "dimension", "properness")
NO_KINKS = sympy.ImmutableMatrix(0, 1, [])


@dataclass(frozen=True)
class Certificate:
    """A claimed limit, and the problem that it is claimed for. `dataclasses.replace` makes another claim to check."""

    read: Callable[[], tuple[ModelInField, Matrix]]
    """Reads the model afresh, with x_true or the exact data, as `posed` says."""
    x_star: sympy.ImmutableMatrix
    lam: sympy.ImmutableMatrix
    zeta: sympy.ImmutableMatrix
    basis: tuple[sympy.ImmutableMatrix, ...]
    u: tuple[sympy.Symbol, ...]
    xi: tuple[sympy.Symbol, ...]
    exponent: sympy.Expr
    support: tuple[sympy.Expr, ...]
    laws: Callable[[], NamedLaws] = NamedLaws
    """The laws that are named in the limit. They are worked out only for a check."""
    weight: Powers = ()
    posed: Posed = "truth"
    kappa: sympy.ImmutableMatrix = NO_KINKS
    """The slope at which each of the prior's kinks enters ∇g."""
    origin: sympy.ImmutableMatrix | None = None
    """With a fixed prior, x at u = 0. `x_star` is then any point inside the solution set."""

    def apart(self) -> tuple["Certificate", tuple[sympy.Expr, tuple[sympy.Expr, ...], Powers]]:
        """The claim without block 1's terms, and then those: its exponent, its support and its weight."""
        own = set(self._block_1)
        terms, forms = sympy.Add.make_args(self.exponent), (self.support, [form for form, _ in self.weight])
        held = [[bool(part.free_symbols & own) for part in parts] for parts in (terms, *forms)]
        across, along = (
            [
                tuple(compress(parts, np.equal(marks, side)))
                for parts, marks in zip((terms, self.support, self.weight), held, strict=True)
            ]
            for side in (False, True)
        )
        claim = replace(self, exponent=sympy.Add(*across[0]), support=across[1], weight=across[2])
        return claim, (sympy.Add(*along[0]), along[1], along[2])

    @property
    def _block_1(self) -> tuple[sympy.Symbol, ...]:
        first = self.basis[DATA_CURVATURE].cols
        return self.u[first : first + self.basis[PRIOR_CURVATURE].cols]

    @precision()
    def check(self, functionals: bool = True) -> tuple[str, ...]:
        """Prove the limit for every c ≥ 0 and every ξ, and then the laws named in it. Raises `CertificateError`.

        Returns the names of the six steps that prove the limit. A wrong law fails with the step "laws". Without
        `functionals`, the laws are those of a worked solution: the factors, and the unknowns' scales.
        """
        model, given = self.read()
        if not model.field.holds_irrationals:
            with suppress(OutsideFieldError):  # a series or the claim may leave the rationals where the model does not
                return self._check(model, given, functionals)
        try:
            return self._check(*in_closed_forms(model, given, ClosedForms(model.field.witness)), functionals)
        except ZeroDivisionError:
            raise CertificateError("The claim is not finite at the symbols' point.", "KKT") from None

    def _check(self, model: ModelInField, given: Matrix, functionals: bool) -> tuple[str, ...]:
        x_star = _column(self.x_star, "x*", model.A.width, model)
        f, equations = likelihood_at(model, given, x_star, self.posed)
        (W, factors), laws = self._check_basis(model), self.laws()
        # A product speaks of the coordinates of one basis, and so says nothing of a claim made in another.
        laws = laws if (laws.u, laws.basis) == (self.u, self.basis) else replace(laws, products=())
        if model.prior_is_fixed:
            claim, W, factors, laws = self._prove_along(model, x_star, f, W, factors, laws)
            model = replace(model, g=(), K=model.K[:0], k=model.k[:0])
        limit = (claim if model.prior_is_fixed else self)._prove_limit(model, x_star, f, equations, W, factors)
        for product in laws.products:
            check_product(limit, product)
        for tie in ties_of(model.field):
            raise CertificateError(f"The claim is proved only where {model.field.to_sympy(tie)} = 0.", "KKT")
        for i, scale in enumerate(laws.scales):
            if scale != 1 or not model.prior_is_fixed:
                check_scale(limit, beside(*(block[[i]] for block in limit.W)), scale, str(model.x[i]))
        smooth = lifted_limit(limit)
        for marginal in laws.marginals if functionals else ():
            counted = smooth
            if marginal.counts:
                forms, powers = limit_of_weight(model, x_star, limit.W, marginal.counts)
                counted = lifted_limit(replace(limit, forms=forms, powers=powers))
            check_marginal(counted, marginal)
        return STEPS

    def _prove_along(
        self, model: ModelInField, x: Matrix, f: RowExpansion, W: Blocks, factors: list[sympy.Expr], laws: NamedLaws
    ) -> tuple["Certificate", Blocks, list[sympy.Expr], NamedLaws]:
        """Prove all that is said of a fixed prior's block 1. What is left is a claim about a flat prior, across it."""
        W1, own, (claim, (exponent, support, weight)) = W[PRIOR_CURVATURE], self._block_1, self.apart()
        check_level(model.design @ W1, f)
        require(self.origin is not None and set(factors) <= {1}, "basis", "A fixed prior's claim needs an origin.")
        prior = prove_prior(model, x, _column(self.origin, "the origin", x.height, model), W1, own)
        prior.check_exponent(exponent, range(len(own)), "exponent")
        prior = replace(prior, bounds=prior.check_support(support, "support"))
        prior.check_weight(weight, "weight")
        check_proper_prior(prior)
        for product in laws.products:
            check_prior_factors(prior, [factor for factor in product.factors if factor.u[0] in own])
        for i, scale in enumerate(laws.scales):
            require((scale == 1) != W1[[i]].is_zero(), "laws", f"The scale of {model.x[i]} is not {scale}.")
        products = (replace(p, factors=tuple(f for f in p.factors if f.u[0] not in own)) for p in laws.products)
        laws = replace(laws, products=tuple(products), marginals=marginals_across(prior, laws.marginals))
        claim = replace(claim, u=tuple(symbol for symbol in self.u if symbol not in own))
        return claim, (W[0], W1[:, :0], *W[2:]), factors[len(own) :], laws

    def _prove_limit(
        self,
        model: ModelInField,
        x_star: Matrix,
        f: RowExpansion,
        equations: Matrix,
        W: Blocks,
        factors: list[sympy.Expr],
    ) -> ProvedLimit:
        kappa = _column(self.kappa, "κ", model.K.height, model)
        met = kinks_at(model, x_star, kappa)
        g, g_sizes = self._check_kkt(model, equations, x_star, kappa)
        C, d = map(stack, (model.C, model.d), family_bounds(model.noise, model.A, model.offset))
        moves = met & (model.K @ W[PRIOR_CURVATURE]).nonzero_rows()
        cone = limit_constraints(stack(C[~(C @ x_star - d).nonzero_rows()], one_sided(model.K[moves], kappa[moves])), W)
        kinks, slope = kept_kinks(model.K[met & ~moves], kappa[met & ~moves], W, cone, g.slope)
        exponent, sizes = limit_exponent(model.design, f, replace(g, slope=slope), W, g_sizes)
        polynomial, forms = without_kinks(self.exponent, self.u)
        claimed = coefficients(polynomial, {*self.u, *self.xi, c}, "exponent")
        self._check_exponent(claimed, exponent, sizes, factors)
        bends = claimed_constraints(forms, self.u, factors, model.field, "exponent", to_scale=True)
        check_same_kinks(beside(kinks.fixed, kinks.moving), beside(bends.fixed, bends.moving), "exponent")
        limit = ProvedLimit(
            W, factors, self.u, self.xi, claimed, cone, self.support, *limit_of_weight(model, x_star, W), kinks
        )
        check_weight(limit, self.weight, "weight")
        check_support(limit, self.support, "support", "The claimed support")
        with model.field.unrecorded():  # a cone that has an interior at the symbols' point has one around it
            needed = cone.at_one.nonzero_rows()  # a row that vanishes there is one that the support's facets imply
            require(is_solid(cone.fixed[needed]), "dimension", "The cone has no interior at c = 0.")
            stays_solid = not cone.moving.pattern.any() or is_solid(cone.at_one[needed])
            require(stays_solid, "dimension", "The cone has no interior for c > 0.")

        Omega = (exponent.half + exponent.half.T)[: W[0].width, : W[0].width]
        each_row = f.half[f.curved if self.posed == "misfit data" else ~f.slope.nonzero_rows()].nonnegative().all()
        convex = each_row or (self.posed == "misfit data" and negative_direction(Omega) is None)
        require(convex, "properness", "The likelihood is not convex at x*.")
        B, field = g.half + g.half.T, model.field
        if field.tolerance:
            B = B + B.identity(B.height) * Matrix.of(field, [field.tolerance * np.abs(B.entries).max() * B.height])
        require(negative_direction(B) is None, "properness", "The prior is not convex at x*.")
        # Both are convex, so these have the null spaces of Ω and B₁₁, without their squared condition.
        curved = (model.design @ W[0]) * f.half if each_row else Omega, (g.half + g.half.T) @ W[1]
        check_proper(lifted_exponent(exponent, kinks.fixed.height), lifted_cone(cone, kinks), *curved)
        return limit

    def _check_kkt(self, model: ModelInField, A: Matrix, x_star: Matrix, kappa: Matrix) -> tuple[Expansion, Expansion]:
        """Returns g's series at x*, and its terms' sizes. The slope is Aᵀλ + Cᵀζ, which rounding keeps in its cone."""
        C = model.C
        lam, zeta = _column(self.lam, "λ", A.height, model), _column(self.zeta, "ζ", C.height, model)
        slack = C @ x_star - model.d
        require(
            (slack.signs() >= 0).all() and (model.E @ x_star - model.e).is_zero(), "KKT", "x* is outside the domain."
        )
        require((zeta.signs() >= 0).all(), "KKT", "ζ has a negative entry.")
        require((zeta * slack).is_zero(), "KKT", "ζ is positive on a slack constraint.")
        try:
            g = expand_prior(model, x_star)
        except ZeroDivisionError:
            raise CertificateError("g has no series at x*.", "KKT") from None
        slope, half = A.T @ lam + C.T @ zeta, magnitudes(g.half)
        if A.field.exact:
            is_stationary, sizes = (g.slope + model.K.T @ kappa - slope).is_zero(), slope
        else:
            sizes = magnitudes(A).T @ magnitudes(lam) + magnitudes(C).T @ zeta + (half + half.T) @ magnitudes(x_star)
            sizes += magnitudes(model.K).T @ kappa.ones(kappa.height)
            is_stationary = bool(
                negligible(
                    g.slope.entries + (model.K.T @ kappa).entries - slope.entries, sizes.entries.max(), A.field
                ).all()
            )
        require(is_stationary, "KKT", "∇g(x*) is not Aᵀλ + Cᵀζ.")
        return Expansion(slope, g.half), Expansion(sizes, half)

    def _check_basis(self, model: ModelInField) -> tuple[tuple[Matrix, ...], list[sympy.Expr]]:
        """W's blocks in the field, and the positive factor that was taken out of each column."""
        p, k, field = model.A.width, model.dimension, model.field
        shaped = len(self.basis) == 4 and all(block.rows == p for block in self.basis)
        require(shaped and sum(block.cols for block in self.basis) == k, "basis", f"W is not {p} × {k} in four blocks.")
        distinct = len({*self.u, *self.xi, c}) == k + model.A.height + 1 == len(self.u) + len(self.xi) + 1
        require(distinct and len(self.u) == k, "basis", "u and ξ are not enough distinct symbols.")
        W, factors = [], []
        for block in self.basis:
            entries = block.flat()
            columns = [direction(entries[j :: block.cols], field, "basis") for j in range(block.cols)]
            W.append(Matrix(field, field.array([values for values, _ in columns]).reshape(-1, p).T))
            factors += [factor for _, factor in columns]
        require(beside(*W).rank == k, "basis", "W is not invertible.")
        require((model.E @ beside(*W)).is_zero(), "basis", "W leaves the domain's equalities.")
        return tuple(W), factors

    def _check_exponent(
        self, claimed: dict[Monomial, sympy.Expr], true: Exponent, sizes: Exponent, factors: Sequence[sympy.Expr]
    ) -> None:
        number = Scalars.beside(true.half.field)
        expected = self._coefficients(true, factors)
        bounds = {} if number.field.exact else self._coefficients(sizes, factors)
        for key in expected.keys() | claimed.keys():
            (value, unit), got = expected.get(key, (number(0), sympy.S.One)), claimed.get(key, sympy.S.Zero)
            if not isinstance(value, Number) and true.half.field.to_sympy(value) * unit == got:
                continue
            want, size = value * number(unit), bounds.get(key, (number(0), sympy.S.One))
            if not number.cancel([want, -in_field([got], number.field, "exponent")[0]], size[0] * number(size[1])):
                term = sympy.Mul(*(symbol**power for symbol, power in key))
                raise CertificateError(
                    f"The exponent is not the posterior's limit: the coefficient of {term} is "
                    f"{number.field.shown(number.field.to_sympy(want))}, not {number.field.shown(got)}.",
                    "exponent",
                )

    def _coefficients(
        self, exponent: Exponent, factors: Sequence[sympy.Expr]
    ) -> dict[Monomial, tuple[Element, sympy.Expr]]:
        """Each monomial's coefficient, as an element of the field times a root."""
        u, both = self.u, exponent.half + exponent.half.T
        found = {
            monomial(u[i], u[j]): (both.entries[i, j] / (2 if i == j else 1), factors[i] * factors[j])
            for i, j in np.argwhere(np.triu(both.pattern))
        }
        for extra, column in (((), exponent.slope), ((c,), exponent.pull)):
            for i in np.flatnonzero(column.pattern).tolist():
                found[monomial(u[i], *extra)] = column.entries[i, 0], factors[i]
        for j, i in np.argwhere(exponent.loading.pattern):
            found[monomial(u[i], self.xi[j])] = exponent.loading.entries[j, i], factors[i] * exponent.mixed[j]
        return found


def _column(values: sympy.ImmutableMatrix, name: str, height: int, model: ModelInField) -> Matrix:
    require(len(values) == height, "KKT", f"{name} has {len(values)} entries, but needs {height}.")
    return Matrix(model.field, in_field(list(values), model.field, "KKT"))
