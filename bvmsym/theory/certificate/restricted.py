"""The proof that, with a fixed prior, block 1 has the prior restricted to the solution set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone, follows_from, one_sign
from bvmsym.algebra.crowding import crowded_rows
from bvmsym.algebra.matrix import Matrix, affine, beside, stack
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.arrays import Indices
from bvmsym.errors import CertificateError, OtherOrderError
from bvmsym.model.continuity import check_continuous
from bvmsym.model.in_field import ModelInField
from bvmsym.model.region import family_bounds
from bvmsym.theory.certificate.arithmetic import SLACK, Scalars, require
from bvmsym.theory.certificate.claimed import coefficients, in_field, monomial
from bvmsym.theory.certificate.kinks import check_same_kinks, merged, padded, without_kinks
from bvmsym.theory.certificate.names import Powers
from bvmsym.theory.certificate.series import RowExpansion, expand_prior
from bvmsym.theory.certificate.weight import check_same_weight


@dataclass(frozen=True, eq=False)
class ProvedPrior:
    """∏ forms^powers exp(-½uᵀQu - slopeᵀu - Σ|kinks| - Σ curved) where bounds ≥ 0, for x = origin + W u."""

    u: tuple[sympy.Symbol, ...]
    W: Matrix
    origin: Matrix
    inner: Matrix
    """u at the claimed point of the solution set."""
    bounds: Matrix
    forms: Matrix
    powers: Matrix
    kinks: Matrix
    Q: Matrix
    slope: Matrix
    curved: tuple[sympy.Expr, ...]

    def rows(self, forms: Sequence[sympy.Expr], step: str) -> Matrix:
        """Claimed affine forms, as rows on (u, 1)."""
        keys, entries = [*map(monomial, self.u), monomial()], self.W.field.zeros(len(forms), len(self.u) + 1)
        for i, form in enumerate(forms):
            found = coefficients(form, set(self.u), step)
            require(found.keys() <= set(keys), step, f"{form} is not an affine form in block 1.")
            entries[i, list(map(keys.index, found))] = in_field(list(found.values()), self.W.field, step)
        return self.W.like(entries)

    def check_support(self, forms: Sequence[sympy.Expr], step: str) -> Matrix:
        """Returns the claimed rows."""
        claimed, one = self.rows(forms, step), self.W.identity(len(self.u) + 1)[-1:]
        for mine, theirs, fault in ((self.bounds, claimed, "small"), (claimed, self.bounds, "large")):
            require(follows_from(stack(mine, one), theirs).all(), step, f"The support of block 1 is too {fault}.")
        return claimed

    def check_weight(self, claimed: Powers, step: str) -> None:
        rows = stack(self.forms, self.rows([form for form, _ in claimed], step))
        check_same_weight(rows, [*self.powers.to_sympy(), *(-power for _, power in claimed)], step)

    def check_exponent(self, claimed: sympy.Expr, places: Sequence[int], step: str) -> None:
        """Up to a constant, for some coordinates that are independent of the rest."""
        u, own = [self.u[i] for i in places], list(places)
        smooth, kinks = without_kinks(claimed, u)
        check_same_kinks(self.kinks[self.kinks.pattern[:, own].any(axis=1)], self.rows(kinks, step), step)
        Q = self.Q[own, own].to_sympy()
        true = [Q[i, j] * u[i] * u[j] / 2 for i, j in np.argwhere(self.Q[own, own].pattern)]
        true += [*self.slope[own].T.times(u), *(term for term in self.curved if term.has(*u))]
        terms = [*true, *(-term for term in sympy.Add.make_args(smooth))]
        require(self._is_constant(terms), step, "The exponent of block 1 is not the prior's, on the solution set.")

    def _is_constant(self, terms: Sequence[sympy.Expr]) -> bool:
        number = Scalars.beside(self.W.field)
        if number.field.exact:
            parts: dict[sympy.Expr, list[sympy.Expr]] = defaultdict(list)
            for term in (part for whole in terms for part in sympy.Add.make_args(sympy.expand(whole))):
                factor, rest = term.as_independent(*self.u, as_Add=False)
                parts[rest].append(factor)
            return all(
                number.cancel(in_field(own, number.field, "exponent")) for rest, own in parts.items() if rest != 1
            )
        centre, bounds = self.inner.floats[:, 0], self.bounds.floats
        steps = np.random.default_rng(0).normal(size=(4, len(centre))) * np.where(centre, np.abs(centre), 1)
        room = np.abs(steps @ bounds[:, :-1].T) / (bounds @ np.append(centre, 1))
        points = centre + steps / (1 + 2 * room.max(axis=1, initial=0))[:, None]
        values = np.array(
            [[float(t.xreplace(dict(zip(self.u, map(sympy.Float, p), strict=True)))) for t in terms] for p in points]
        )
        return bool(
            np.ptp(values.sum(axis=1))
            <= SLACK * max(float(number.field.tolerance), 1e-13) * np.abs(values).sum(axis=1).max()
        )


def check_level(steps: Matrix, f: RowExpansion) -> None:
    """f must be constant along some steps of the predictor: no curved row moves, and the others' slopes cancel."""
    is_level = steps[f.curved].is_zero() and (steps[~f.curved].T @ f.slope[~f.curved]).is_zero()
    require(is_level, "exponent", "The likelihood is not constant along block 1.")


def prove_prior(model: ModelInField, x: Matrix, origin: Matrix, W: Matrix, u: tuple[sympy.Symbol, ...]) -> ProvedPrior:
    """x lies inside the solution set, which is the domain's part of x + span W."""
    inner = W.solve(x - origin)
    require(inner is not None, "basis", "The origin does not fit the exact data.")
    assert inner is not None and model.gamma is not None
    strength, squares = W.ones(1) / (model.gamma * model.gamma), tuple(terms for terms in model.g if terms.is_quadratic)
    try:
        check_continuous(model, x, W)
    except OtherOrderError as error:
        raise CertificateError(str(error), "exponent") from None
    C, d = map(stack, (model.C, model.d), family_bounds(model.noise, model.A, model.offset))
    bounds, kinks = (beside(M @ W, affine(M, origin, -levels)) for M, levels in ((C, d), (model.K, model.k)))
    varies, kinks = bounds[:, :-1].nonzero_rows(), kinks[kinks[:, :-1].nonzero_rows()] * strength
    require(affine(C, x, -d)[varies].nonzero_rows().all(), "support", "x° is not inside the solution set.")
    weighted = np.flatnonzero(model.weighted & varies[: model.C.height])
    signs = one_sign(stack(bounds[varies], W.identity(W.width + 1)[-1:]), kinks)
    g, point = expand_prior(replace(model, g=squares), origin), beside(W, origin).times([*u, sympy.S.One])
    others = (t.written(r, point, W.field) for t in model.g if t not in squares for r in range(len(t.index)))
    return ProvedPrior(
        u,
        W,
        origin,
        inner,
        bounds[varies],
        bounds[weighted],
        model.powers[weighted],
        merged(kinks[signs == 0]),
        W.T @ ((g.half + g.half.T) @ W) * strength,
        affine(kinks[:, :-1].T, Matrix.of(W.field, signs.tolist()), W.T @ g.slope * strength),
        tuple(term * strength.to_sympy()[0] for term in others if term.has(*u)),
    )


def check_proper_prior(prior: ProvedPrior) -> None:
    """The weight is integrable where its forms meet, and a quadratic exponent grows along each ray of the support.

    Of any other exponent on an unbounded support, nothing is proved here.
    """
    one = prior.W.identity(len(prior.u) + 1)[-1:]

    def meet(rows: Indices) -> bool:
        return not Cone(stack(prior.bounds, one), prior.forms[rows]).vanishing[-1]

    is_integrable = crowded_rows(prior.forms, prior.powers, meet) is None
    require(is_integrable, "properness", "The weight has no finite integral on the solution set.")
    if prior.curved or negative_direction(prior.Q) is not None or not Cone(prior.bounds[:, :-1], prior.Q).dimension:
        return
    K, m = prior.kinks[:, :-1], prior.kinks.height
    rows = stack(padded(prior.bounds[:, :-1], m), beside(K, K.identity(m)), beside(-K, K.identity(m)))
    level = Cone(stack(rows, -beside(prior.slope.T, K.ones(m).T)), padded(prior.Q, m))
    may_fall = level.dimension and not prior.powers.nonnegative().all() and level.vanishing[-1]
    require(not level.dimension or may_fall, "properness", "The restricted prior does not fall off along some ray.")
