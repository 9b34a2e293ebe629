"""The proof of the scale and the named law of t = wᵀ(x - x*)/scale.

Each independent part of the limit adds a summand to t. On a line it is Normal. Where a part's exponent is a function of
its summand alone, the summand has that exponent and the power by which the cone widens. Where the exponent is linear,
the summand has a rational generating function, which enough of its Taylor coefficients fix.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone, one_sign
from bvmsym.algebra.matrix import Matrix, beside
from bvmsym.errors import CertificateError
from bvmsym.symbols import c
from bvmsym.theory.blocks import PRIOR_SLOPE, Block
from bvmsym.theory.certificate.arithmetic import Scalars, require
from bvmsym.theory.certificate.claimed import direction
from bvmsym.theory.certificate.closed_forms import Element, ties_of
from bvmsym.theory.certificate.limit import ProvedLimit
from bvmsym.theory.certificate.names import Kernel, Mixture, NamedMarginal, summands, written
from bvmsym.theory.certificate.parts import Part, parts_seen_by
from bvmsym.theory.certificate.rescaled import places
from bvmsym.theory.certificate.series import tends_to
from bvmsym.theory.certificate.transform import GammaSums, on_cone, terms_of_sum

MOMENTS = 6  # that an inexact derivation compares, as rounding swamps higher ones


def check_scale(limit: ProvedLimit, steps: Matrix, scale: sympy.Expr, subject: str) -> None:
    """`steps` is wᵀW. Divided by the scale, it must neither vanish nor diverge."""
    moved = [k.scale for k, own in zip(Block, places(limit.W), strict=True) if steps.pattern[:, own].any()]
    with limit.field.unrecorded():  # a symbol's value may cancel a step of larger scale
        at_point = [k.scale for k, own in zip(Block, places(limit.W), strict=True) if not steps[:, own].is_zero()]
    holds = any(scale in seen and None not in (tends_to(other / scale) for other in seen) for seen in (moved, at_point))
    require(holds or (scale == 0 and not at_point), "laws", f"The scale of {subject} is not {scale}.")


def check_marginal(limit: ProvedLimit, named: NamedMarginal) -> None:
    """With symbols, as an identity. A law that rests on a tie among them need hold only at their point."""
    try:
        Marginal(limit, named, at_point=False).check()
    except CertificateError:
        if not (named.is_on_tie or ties_of(limit.field)):
            raise
        Marginal(limit, named, at_point=True).check()


class Marginal:
    """t is `unit` times `form` @ z, for the limit's coordinates z."""

    def __init__(self, limit: ProvedLimit, named: NamedMarginal, at_point: bool) -> None:
        self.limit, self.named = limit, named
        w, self.length = direction(named.w, limit.field, "laws")
        steps = Matrix(limit.field, w).T @ beside(*limit.W)
        check_scale(limit, steps, named.scale, f"wᵀx for w = {named.w}")
        weights = [(tends_to(k.scale / named.scale) or sympy.S.Zero).xreplace({c: named.c}) for k in Block]
        self.block = np.repeat(list(Block), [block.width for block in limit.W])
        self.form = steps * Matrix.of(limit.field, [[int(weights[k] != 0) for k in self.block]])
        self.stretch = named.c if named.c != 0 else sympy.S.One
        self.unit = self.length * (self.stretch if named.scale == PRIOR_SLOPE.scale else 1)
        self.parts = list(parts_seen_by(limit, self.form, named.c != 0)) if named.summands else []
        self.number = Scalars.given(limit.field, (named.c, *named.xi), at_point)

    def check(self) -> None:
        if not self.named.summands:
            return
        mixtures = [notation for notation in self.named.summands if notation == ("Gamma mixture",)]
        self._require(len(mixtures) == len(self.named.mixtures), "a mixture's parts are not given")
        kernels = [kernel for each in self.named.summands if each not in mixtures for kernel in summands(each)]
        gaussian = [kernel for kernel in kernels if kernel.variance is not None]
        radial = [kernel for kernel in gaussian if kernel.side or kernel.kink != 0]
        on_cones = [part for part in self.parts if part.rows.height]
        try:
            self._check_normal([p for p in self.parts if p not in on_cones], [k for k in gaussian if k not in radial])
            self._check_radial([p for p in on_cones if not p.Q.is_zero()], radial)
            gammas = [self._gamma(kernel) for kernel in kernels if kernel.variance is None]
            self._check_gammas(
                [p for p in on_cones if p.Q.is_zero()], [*gammas, *map(self._mixture, self.named.mixtures)]
            )
        except ZeroDivisionError:
            self._require(False, "a parameter is not finite")

    def _check_normal(self, parts: Sequence[Part], kernels: Sequence[Kernel]) -> None:
        """With Qv = formᵀ, the mean is −vᵀlinear and the variance is form·v."""
        unit, means, variances = self.number(self.unit), [], []
        for part in parts:
            v = part.basis @ part.Q.divide((self.form @ part.basis).T)
            means += [-unit * term for term in self._slope_along(v)]
            variances.append(unit * unit * self._lifted(self.form @ v)[0])
        self._require(self._equal(variances, [k.variance for k in kernels]), "its Normal part has another variance")
        is_centred = self._equal(means, [kernel.centre for kernel in kernels], self._spread(variances))
        self._require(is_centred, "its Normal part has another mean")

    def _check_radial(self, parts: Sequence[Part], kernels: Sequence[Kernel]) -> None:
        left = list(kernels)
        for part in parts:
            match = next((kernel for kernel in left if self._is_law_of(kernel, part)), None)
            self._require(match is not None, "it lacks the Gaussian on a cone that the limit has")
            left = [kernel for kernel in left if kernel is not match]
        self._require(not left, "the limit has no such Gaussian on a cone")

    def _is_law_of(self, kernel: Kernel, part: Part) -> bool:
        """Whether the exponent is the kernel's, a function of form·z alone, and the cone widens by its power."""
        if kernel.kink != 0:
            return self._is_lasso(kernel, part)
        form, inside = self.form @ part.basis, Cone(part.rows).inner_point()
        if not one_sign(part.rows, form).item():
            return False
        v = inside / (form @ inside)
        curvature, slope = v.T @ part.Q @ v, self._slope_along(part.basis @ v)
        is_radial = (part.Q - form.T @ form * curvature).is_zero() and all(
            self.number.cancel([*self._slope_along(part.basis[:, [j]]), *(-step * term for term in slope)])
            for j, step in enumerate(self._lifted(form))
        )
        unit, side = self.number(self.unit), (form @ inside).signs().item()
        variance = unit * unit / self._lifted(curvature)[0]
        return (
            is_radial
            and self.number.sign(self.number(kernel.positive)) > 0
            and kernel.side == side
            and self._equal([self._lift(part.shape)], [kernel.shape])
            and self._equal([variance], [kernel.variance])
            and self._equal([-term * variance / unit for term in slope], [kernel.centre], self._spread([variance]))
        )

    def _is_lasso(self, kernel: Kernel, part: Part) -> bool:
        """A wedge whose edges have t = 1 and t = -1. The exponent is linear along their sum, which integrates out."""
        if part.rows.entries.shape != (2, 2) or part.forms.height:
            return False
        edges = part.rows.inverse()
        form, Q = self.form @ part.basis @ edges, edges.T @ part.Q @ edges
        if sorted(signs := form.signs()[0].tolist()) != [-1, 1]:
            return False
        curvature, unit = Q[[0], [0]] / (form[:, [0]] * form[:, [0]]), self.number(self.unit)
        steps, variance = part.basis @ edges / form, unit * unit / self._lifted(curvature)[0]
        above, below = ([t / unit / 2 for t in self._slope_along(steps[:, [signs.index(s)]])] for s in (1, -1))
        return (
            (Q - form.T @ form * curvature).is_zero()
            and self._equal([variance], [kernel.variance])
            and self._equal([*above, *(-term for term in below)], [kernel.kink])
            and self._equal([-term * variance for term in (*above, *below)], [kernel.centre], self._spread([variance]))
        )

    def _check_gammas(self, parts: Sequence[Part], claimed: Sequence[GammaSums]) -> None:
        """A linear part lies in block 2 or 3. In block 3, c stretches t and the rates alike."""
        true, number = [], self.number
        for part in parts:
            self._require(not part.basis.pattern[self.block < 2].any(), "a part of it has no such name")
            law = on_cone(part, part.basis.T @ self.limit.rates, self.form @ part.basis)
            true.append(law.converted(self._lift, number(self.length)))
        is_whole = not any(part.forms.height for part in parts) and all(
            isinstance(shape, int) for law in claimed for _, gammas in law.parts for _, shape in gammas
        )
        order, sizes = 1 + (2 - is_whole) * sum(law.poles for law in (*true, *claimed)), None
        if not number.field.exact:
            order = min(order, MOMENTS)
            sizes = terms_of_sum(
                [law.converted(lambda value: number.sign(value) * value, number(1)) for law in true], number(1), order
            )
        for k, (want, got) in enumerate(
            zip(*(terms_of_sum(laws, number(1), order) for laws in (true, claimed)), strict=True)
        ):
            is_equal = number.cancel([*want, *(-term for term in got)], sum(sizes[k], number(0)) if sizes else 0)
            self._require(is_equal, f"its moment of order {k} is another")

    def _gamma(self, kernel: Kernel) -> GammaSums:
        rate, shape = self.number(kernel.rate), self._shape(kernel.shape)
        self._require(self.number.sign(rate) == kernel.side, "a rate is not positive")
        return GammaSums([(self.number(1), [(1 / rate, shape)])], shape if isinstance(shape, int) else 1)

    def _shape(self, value: sympy.Expr | int) -> Element | int:
        """A small whole shape stays an `int`."""
        self._require(self.number.sign(self.number(value)) > 0, "a shape is not positive")
        is_small = sympy.S(value).is_Integer and (value <= MOMENTS or not self.limit.powers.height)
        return int(value) if is_small else self.number(value)

    def _mixture(self, terms: Mixture) -> GammaSums:
        parts = [(self.number(weight), [(self.number(scale), self._shape(shape))]) for scale, shape, weight in terms]
        highest: dict[sympy.Expr, int] = defaultdict(int)
        # Shapes that are not whole must share one scale, and differ by whole numbers.
        base = 0 if all(isinstance(shape, int) for _, shape, _ in terms) else terms[0][1]
        for scale, shape, _ in terms:
            steps = float(difference) if (difference := sympy.expand(shape - base)).is_Number else 0.5
            self._require(
                abs(steps - round(steps)) < 1e-9 and (base == 0 or scale == terms[0][0]), "it has no such form"
            )
            highest[scale] = max(highest[scale], abs(round(steps)) * (2 - (base == 0)) + (base != 0))
        return GammaSums(parts, sum(highest.values()))

    def _slope_along(self, step: Matrix) -> list[Element]:
        """The terms of φ's slope at the origin along a step, at the given c and ξ."""
        given = {c: self.named.c, **dict(zip(self.limit.xi, self.named.xi, strict=True))}
        terms, lifted = [], self._lifted(step)
        for i in np.flatnonzero(step.pattern).tolist():
            weight = lifted[i] * self.number((self.stretch if self.block[i] == 3 else 1) / self.limit.factors[i])
            for key, value in self.limit.linear[i].items():
                terms.append(math.prod((self.number(given[s]) ** n for s, n in key), start=weight * self.number(value)))
        return terms

    def _lift(self, entry: Element) -> Element:
        return self.number(self.limit.field.to_sympy(entry))

    def _lifted(self, M: Matrix) -> list[Element]:
        return [self._lift(entry) for entry in M.entries.flat]

    def _spread(self, variances: Sequence[Element]) -> Element:
        """The standard deviation, beside which an inexact mean is judged."""
        if self.number.field.exact:
            return self.number(0)
        return self.number(sympy.sqrt(self.number.field.to_sympy(sum(variances, self.number(0))).evalf()))

    def _equal(self, terms: Sequence[Element], claimed: Sequence[sympy.Expr], size: Element | int = 0) -> bool:
        return self.number.cancel([*terms, *(-self.number(value) for value in claimed)], size)

    def _require(self, holds: object, otherwise: str) -> None:
        if not holds:
            name = " + ".join(map(written, self.named.summands))
            raise CertificateError(f"{name} is not the limit law of wᵀx for w = {self.named.w}: {otherwise}.", "laws")
