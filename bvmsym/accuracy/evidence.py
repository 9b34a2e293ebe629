"""The leading term of the posterior's normalising constant."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.matrix import affine, beside
from bvmsym.laws.estimate import Estimate
from bvmsym.limit.components import Component, Factorisation
from bvmsym.limit.restricted import prior_factors
from bvmsym.symbols import OwnSymbol, gamma, sigma
from bvmsym.theory.blocks import PRIOR_SLOPE, Block
from bvmsym.theory.limit import ConeLaw, limits_of

n = OwnSymbol("n", positive=True)
"""1/σ², which stands for the number of data."""


@dataclass(frozen=True, eq=False)
class NormalisingConstant:
    """∫ w exp(-(f_Y - f_Y(x*))/σ² - (g - g(x*))/γ²) dx ~ constant × order. A fixed prior keeps g(x*)."""

    factorisation: Factorisation

    @property
    def law(self) -> ConeLaw:
        return self.factorisation.given

    @cached_property
    def powers(self) -> tuple[sympy.Expr, sympy.Expr]:
        """Of σ and of γ."""
        basis, weight = self.law.basis, self.law.weight
        counts = [basis.dims[k] + sum(weight.powers[weight.levels == k].to_sympy(), sympy.S.Zero) for k in Block]
        a, b = (sympy.Add(*(counts[k] * basis.scale(k).as_coeff_exponent(s)[1] for k in Block)) for s in (sigma, gamma))
        return a, b

    @property
    def order(self) -> sympy.Expr:
        return sigma ** self.powers[0] * gamma ** self.powers[1]

    @property
    def penalty(self) -> sympy.Expr:
        """-log of the order, in n = 1/σ². It replaces the (p/2) log n of BIC."""
        return self.powers[0] / 2 * sympy.log(n) - self.powers[1] * sympy.log(gamma)

    @cached_property
    def _outside(self) -> sympy.Expr:
        """All but the limit's own constant: the volume of W, and the weight's factors that tend to constants."""
        law, model = self.law, self.law.truth.model
        W, x, active = law.basis.whole, law.solution.x_star, law.solution.active
        volume = W.field.to_sympy((W if W.height == W.width else W.T @ W).volume())
        factors = [volume if W.height == W.width else sympy.sqrt(volume), *law.basis.factors]
        far, tight = model.weighted & ~active, model.weighted & active
        rooms = affine(model.C[far], x, -model.d[far]).to_sympy()
        factors += map(sympy.Pow, rooms, model.powers[far].to_sympy())
        limits = limits_of(law.basis, model.C[tight] @ W, law.weight.levels)
        for i, power in enumerate(law.weight.powers.to_sympy()):
            j = np.flatnonzero(law.weight.rows.pattern[i])[-1]
            factors.append((limits[[i], [j]] / law.weight.rows[[i], [j]]).to_sympy()[0] ** power)
        if model.gamma is not None:
            at_x = dict(zip(model.x, x.to_sympy(), strict=True))
            factors.append(sympy.exp(-model.written_g().xreplace(at_x) / model.gamma.to_sympy()[0] ** 2))
        return sympy.Mul(*factors)

    @cached_property
    def closed_form(self) -> sympy.Expr | None:
        own = self.factorisation
        if own.law.restricted or not own.law.rows.field.exact:
            return None
        masses = [_mass(component, own.linear(component)) for component in own.components]
        if None in masses:
            return None
        basis, weight = beside(*(component.basis for component in own.components)), own.law.weight
        stretched = own.c ** sum(weight.powers[weight.levels == PRIOR_SLOPE].to_sympy()) if own.c != 0 else 1
        return sympy.Mul(self._outside, basis.field.to_sympy(basis.volume()), *own.stretch, stretched, *masses)

    @cached_property
    def log_constant(self) -> Estimate:
        from bvmsym.limit.law import LimitLaw
        from bvmsym.limit.restricted_law import on_solution_set

        if self.closed_form is not None and self.closed_form.is_number:
            return Estimate(float(sympy.log(self.closed_form.evalf(30))))
        mass, restricted = LimitLaw(self.factorisation).log_normalising_constant, self.law.restricted
        total = mass + float(sympy.log(self._outside.evalf(30)))
        for factor in prior_factors(restricted):  # `_outside` holds the prior's density at x*, so its own is taken out
            assert restricted is not None
            at_x = self.law.basis.dual.floats @ (self.law.solution.x_star - restricted.origin).floats[:, 0]
            total += float(on_solution_set(factor).exponent.value(factor.basis.floats.T @ at_x))
        return Estimate(total, mass.error + 1e-15 * abs(total))

    def log_at(self, sigma_value: float, gamma_value: float) -> Estimate:
        a, b = map(float, self.powers)
        return Estimate(
            self.log_constant + a * math.log(sigma_value) + b * math.log(gamma_value), self.log_constant.error
        )


def _mass(component: Component, linear: list[sympy.Expr]) -> sympy.Expr | None:
    Q, size = component.Q, component.size
    if not component.rows.height:
        pull = sympy.Add(*(a * b for a, b in zip(linear, Q.inverse().times(linear), strict=True)))
        return sympy.sqrt((2 * sympy.pi) ** size / Q.field.to_sympy(Q.volume())) * sympy.exp(sympy.expand(pull / 2))
    if (mixture := component.mixture) is not None:
        return mixture.mass.doit() / sympy.expand(mixture.edges[:, :1].T.times(linear)[0]) ** component.shape
    if size > 1 or (component.forms.height and linear[0] != 0):
        return None
    q, shape = Q.to_sympy()[0], component.shape
    weight = sympy.Mul(*map(sympy.Pow, component.forms.to_sympy(), component.powers.to_sympy()))
    shift = linear[0] / sympy.sqrt(2 * q)
    return weight * (2 / q) ** (shape / 2) * sympy.gamma(shape / 2) / 2 * sympy.exp(shift**2) * sympy.erfc(shift)
