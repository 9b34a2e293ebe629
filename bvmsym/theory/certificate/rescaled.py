"""The limits of the raw posterior's exponent and constraints under x = x* + Σ scaleₖ Wₖuₖ."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import CertificateError
from bvmsym.symbols import SCALES, c, gamma, sigma
from bvmsym.theory.certificate.series import Expansion, RowExpansion, tends_to

Blocks = tuple[Matrix, ...]


@dataclass(frozen=True, eq=False)
class Exponent:
    """uᵀ half u + (slope + c pull)ᵀu + Σⱼ mixedⱼ ξⱼ (loading u)ⱼ."""

    half: Matrix
    slope: Matrix
    pull: Matrix
    loading: Matrix
    mixed: list[sympy.Expr]


@dataclass(frozen=True, eq=False)
class Constraints:
    """(fixed + c moving) u ≥ 0."""

    fixed: Matrix
    moving: Matrix

    @property
    def at_one(self) -> Matrix:
        return self.fixed + self.moving


def limit_exponent(A: Matrix, f: RowExpansion, g: Expansion, W: Blocks) -> Exponent:
    """The limit of [f_Y(x) - f_Y(x*)]/σ² + [g(x) - g(x*)]/γ², term by term."""
    field, p, places = A.field, A.width, _places(W)
    half, slope, pull, loading = field.zeros(p, p), field.zeros(p, 1), field.zeros(p, 1), field.zeros(A.height, p)
    AW = [A @ block for block in W]
    noisy = Matrix.of(field, [int(weight != 0) for weight in f.mixed])

    def limit(order: sympy.Expr, coefficient: Matrix, blocks: str) -> sympy.Expr:
        if coefficient.is_zero():
            return sympy.S.Zero
        if (value := tends_to(order)) is None:
            raise CertificateError(f"The rescaled exponent diverges: {blocks} has a term of order {order}.", "exponent")
        return value

    for k, scale in enumerate(SCALES):
        for term, dispersion in ((AW[k].T @ f.slope, sigma**2), (W[k].T @ g.slope, gamma**2)):
            if (value := limit(scale / dispersion, term, f"block {k}")) != 0:
                (pull if value == c else slope)[places[k]] += term.entries
        if limit(scale / sigma, AW[k] * noisy, f"block {k}") != 0:
            loading[:, places[k]] = AW[k].entries
        # The remainder is of third order in the step and the data's error. The prior's vanishes on every scale.
        if limit(scale**3 / sigma**2, AW[k][f.curved], f"the remainder in block {k}") != 0:
            raise CertificateError(f"The likelihood's remainder does not vanish in block {k}.", "exponent")

    for k, m in product(range(4), repeat=2):
        for left, right, form, dispersion in ((AW[k], AW[m], f.half, sigma**2), (W[k], W[m], g.half, gamma**2)):
            order = SCALES[k] * SCALES[m] / dispersion
            if left.width and right.width and tends_to(order) != 0:
                term = left.T @ (right * form if form is f.half else form @ right)
                if limit(order, term, f"the product of blocks {k} and {m}") not in (0, 1):
                    raise CertificateError(f"The product of blocks {k} and {m} depends on c.", "exponent")
                half[places[k], places[m]] += term.entries
    return Exponent(A.like(half), A.like(slope), A.like(pull), A.like(loading), f.mixed)


def limit_constraints(active: Matrix, W: Blocks) -> Constraints:
    """Each active constraint, divided by its own largest scale. An inactive one holds in the limit."""
    parts, places = [active @ block for block in W], _places(W)
    present = np.column_stack([part.nonzero_rows() for part in parts])
    fixed, moving = (active.field.zeros(active.height, active.width) for _ in range(2))
    for pattern in {tuple(row) for row in present.tolist() if any(row)}:
        rows, blocks = (present == pattern).all(axis=1), np.flatnonzero(pattern)
        ratios = ([tends_to(SCALES[k] / SCALES[lead]) for k in blocks] for lead in blocks)
        for k, value in zip(blocks, next(values for values in ratios if None not in values), strict=True):
            if value != 0:
                (moving if value == c else fixed)[rows, places[k]] = parts[k].entries[rows]
    kept = present.any(axis=1)
    return Constraints(active.like(fixed[kept]), active.like(moving[kept]))


def _places(W: Blocks) -> list[slice]:
    ends = np.cumsum([block.width for block in W]).tolist()
    return [slice(end - block.width, end) for end, block in zip(ends, W, strict=True)]
