"""The proof that the limit is a product of named factors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.matrix import beside
from bvmsym.arrays import Mask
from bvmsym.errors import CertificateError
from bvmsym.symbols import c
from bvmsym.theory.certificate.arithmetic import Scalars, require
from bvmsym.theory.certificate.claimed import Monomial, claimed_constraints, coefficients, in_field, monomial
from bvmsym.theory.certificate.kinks import check_same_kinks, without_kinks
from bvmsym.theory.certificate.limit import ProvedLimit, check_support
from bvmsym.theory.certificate.names import Kernel, NamedFactor, NamedProduct, Powers, one_kernel, summands, written
from bvmsym.theory.certificate.weight import check_weight

Polynomial = dict[Monomial, sympy.Expr]
CONES = {
    "exponential on a cone": (False,),
    "Gaussian on a cone": (True,),
    "Gaussian-exponential on a cone": (False, True),
    "weighted": (False, True),
    "kinked": (False, True),
}
"""Whether the exponent of a factor of each kind may be curved."""


def check_product(limit: ProvedLimit, product: NamedProduct) -> None:
    """The factors' exponents must add up to φ, and their weights and supports must multiply to the limit's."""
    owner = {limit.place.get(symbol): k for k, factor in enumerate(product.factors) for symbol in factor.u}
    is_partition = owner.keys() == set(range(len(limit.u))) and sum(len(f.u) for f in product.factors) == len(limit.u)
    require(is_partition, "laws", "The factors do not hold each coordinate once.")
    for i, j in limit.quadratic:
        require(owner[i] == owner[j], "laws", f"{limit.u[i]} and {limit.u[j]} are not independent.")
    kinks = limit.kinks.fixed if product.only_at_zero else limit.kinks.at_one
    for row in kinks.pattern:
        require(len({owner[i] for i in np.flatnonzero(row).tolist()}) <= 1, "laws", "A kink joins two factors.")
    forms = [form for factor in product.factors for form in Factor(limit, factor, product.only_at_zero).check()]
    check_weight(
        limit, tuple(pair for named in product.factors for pair in _weight(named)), "laws", product.only_at_zero
    )
    if set(forms) != set(limit.support):
        check_support(limit, forms, "laws", "The product of the factors' supports", product.only_at_zero)


class Factor:
    """One named factor, beside the part ½uᵀQu + linearᵀu of φ that holds its coordinates."""

    def __init__(self, limit: ProvedLimit, named: NamedFactor, only_at_zero: bool) -> None:
        self.limit, self.named, self.only_at_zero = limit, named, only_at_zero
        self.number = Scalars.beside(limit.field)
        own = [limit.place[symbol] for symbol in named.u]
        self.Q = [[limit.quadratic.get((i, j), sympy.S.Zero) for j in own] for i in own]
        self.linear = [self._at_c(limit.linear[i]) for i in own]

    def check(self) -> list[sympy.Expr]:
        """Returns the forms that are non-negative on its support."""
        if not self.named.notation:
            return self._check_unnamed()
        kernel = one_kernel(self.named.notation)
        self._require(kernel is not None, "it is a sum of several laws")
        assert kernel is not None
        self._require(self.named.kind == _kind(kernel), f"it is called {self.named.kind}")
        if kernel.side and kernel.variance is None and self._own_kinks.any():
            kernel = self._with_kink(kernel)
        self._check_kinks([kernel.kink * self.named.u[0]] if kernel.kink != 0 else [])
        if kernel.variance is None:
            self._require(self.Q == [[0]], "the exponent is not linear")
            self._check_equal(self.linear[0], self._read(kernel.rate), "its rate is wrong")
        else:
            self._check_gaussian(*(_matrix(value) for value in (kernel.centre, kernel.variance)))
        return [kernel.side * symbol for symbol in self.named.u if kernel.side]

    def _with_kink(self, kernel: Kernel) -> Kernel:
        """On a half-line |u| is linear, so what the rate has beyond the slope must be the kink's."""
        slope = self.linear[0].get(monomial(), sympy.S.Zero)
        kink = kernel.side * (kernel.rate - slope)
        self._require(self.number.sign(*in_field([kink], self.number.field, "laws")) > 0, "its rate is wrong")
        return replace(kernel, rate=slope, kink=kink)

    @property
    def _own_kinks(self) -> Mask:
        held = self.limit.kinks.fixed if self.only_at_zero else self.limit.kinks.at_one
        return np.asarray(held.pattern[:, [self.limit.place[symbol] for symbol in self.named.u]].any(axis=1))

    def _check_gaussian(self, centre: sympy.MatrixBase, covariance: sympy.MatrixBase) -> None:
        """Q covariance = I and Q centre + linear = 0, so that nothing is inverted."""
        size, number = len(self.Q), self.number
        self._require(covariance.shape == (size, size) and len(centre) == size, "its parameters have the wrong size")
        Q, columns = ([in_field(row, number.field, "laws") for row in M] for M in (self.Q, covariance.T.tolist()))
        for i, row in enumerate(Q):
            for j, column in enumerate(columns):
                self._require(number.cancel([*(row * column), number(-int(i == j))]), "its variance is wrong")
        means = [self._read(entry) for entry in centre]
        for key in set().union(*means, *self.linear):
            column, slopes = (self._coefficients(side, key) for side in (means, self.linear))
            for row, slope in zip(Q, slopes, strict=True):
                self._require(number.cancel([*(row * column), slope]), "its centre is wrong")

    def _check_unnamed(self) -> list[sympy.Expr]:
        named, own = self.named, set(self.named.u)
        is_curved = any(entry != 0 for row in self.Q for entry in row)
        fits = not named.support if named.kind == "Normal" else is_curved in CONES.get(named.kind, ())
        self._require(fits, "it is of another kind")
        others = set(self.limit.u) - own
        forms = (*named.support, *(form for form, _ in named.weight))
        self._require(not any(form.free_symbols & others for form in forms), "it holds other coordinates")
        self._require(bool(named.weight) == (named.kind == "weighted"), "it is of another kind")
        if named.exponent is not None:
            true = {key: value for key, value in self.limit.exponent.items() if any(symbol in own for symbol, _ in key)}
            polynomial, kinks = without_kinks(named.exponent, named.u)
            self._check_equal(self._at_c(true), self._read(polynomial), "its exponent is wrong")
            self._check_kinks(kinks)
        return list(named.support)

    def _check_kinks(self, forms: Sequence[sympy.Expr]) -> None:
        limit = self.limit
        if forms or limit.kinks.fixed.height:
            claimed = claimed_constraints(forms, limit.u, limit.factors, limit.field, "laws", to_scale=True)
            true, given = (p.fixed if self.only_at_zero else beside(p.fixed, p.moving) for p in (limit.kinks, claimed))
            check_same_kinks(true[self._own_kinks], given, "laws")

    def _check_equal(self, true: Polynomial, claimed: Polynomial, otherwise: str) -> None:
        for key in true.keys() | claimed.keys():
            if true.get(key) != claimed.get(key):
                want, got = self._coefficients([true, claimed], key)
                self._require(self.number.cancel([want, -got]), otherwise)

    def _coefficients(self, polynomials: Sequence[Polynomial], key: Monomial) -> Entries:
        return in_field([part.get(key, sympy.S.Zero) for part in polynomials], self.number.field, "laws")

    def _read(self, value: sympy.Expr | int) -> Polynomial:
        return self._at_c(coefficients(value, {*self.limit.u, *self.limit.xi, c}, "laws"))

    def _at_c(self, polynomial: Polynomial) -> Polynomial:
        return {key: value for key, value in polynomial.items() if not (self.only_at_zero and c in dict(key))}

    def _require(self, holds: bool, otherwise: str) -> None:
        if not holds:
            name, u = written(self.named.notation) or self.named.kind, ", ".join(map(str, self.named.u))
            raise CertificateError(f"{name} is not the law of {u}: {otherwise}.", "laws")


def _weight(named: NamedFactor) -> Powers:
    if named.notation:
        return tuple((k.side * named.u[0], k.shape - sympy.S.One) for k in summands(named.notation) if k.shape != 1)
    return named.weight


def _kind(kernel: Kernel) -> str:
    if kernel.kink != 0:
        return "lasso" if kernel.variance is not None else "Laplace" if kernel.rate == 0 else "asymmetric Laplace"
    if kernel.shape != 1:
        return "Gamma" if kernel.variance is None else "chi"
    if kernel.variance is None:
        return "Exp"
    return "Normal" if not kernel.side else "half-normal" if kernel.centre == 0 else "truncated normal"


def _matrix(value: sympy.Expr | sympy.MatrixBase | int) -> sympy.MatrixBase:
    return value if isinstance(value, sympy.MatrixBase) else sympy.ImmutableMatrix([value])
