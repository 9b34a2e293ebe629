"""The limit of wᵀ(x - x*): its scale, and its law in closed form where it has one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import sympy

from bvmsym.algebra.cone import Cone
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import InputError
from bvmsym.symbols import SCALES
from bvmsym.theory.factors import slope_along, tidied
from bvmsym.theory.forms import Chi, Form, Gammas, Normal, Poles, TruncatedNormal, partial_fractions
from bvmsym.theory.law import collected
from bvmsym.theory.pieces import Piece, Split

Scales = list[tuple[Any, Counter[Any]]]
"""A mixture: each part is a chance, and the scales of the independent exponentials that it sums."""


@dataclass(frozen=True, eq=False)
class Marginal:
    """wᵀ(x - x*)/scale tends to `unit` times the sum, over `touched`, of each row times its piece's coordinates."""

    split: Split
    w: Matrix
    length: sympy.Expr = sympy.S.One
    """A positive factor of w that lies outside the field, as that of a row of U₁ does."""

    @cached_property
    def _row(self) -> Matrix:
        return self.w.T @ self.split.law.basis.whole

    @cached_property
    def block(self) -> int:
        for k in (1, 3, 0, 2):
            if not self._row[:, self.split.law.basis.places(k)].is_zero():
                return k
        raise InputError("w is zero, so wᵀx has no law. Give a w with a non-zero entry.")

    @property
    def scale(self) -> sympy.Expr:
        return SCALES[self.block]

    @property
    def fixed_by_data(self) -> bool:
        """Whether w is constant on the solution set, so that wᵀx* = wᵀx_true for every prior."""
        return self.block in (0, 2)

    @property
    def unit(self) -> sympy.Expr:
        return self.length * (self.split.c if self.block == 3 and self.split.c != 0 else 1)

    @property
    def centre(self) -> sympy.Expr:
        return self.length * (self.w.T @ self.split.law.solution.x_star).to_sympy()[0]

    @property
    def bias(self) -> sympy.Expr:
        return self.centre - self.length * (self.w.T @ self.split.law.problem.x_true).to_sympy()[0]

    def moment(self, name: str) -> sympy.Expr:
        """The "mean" or the "variance", where every part has a name."""
        total = sympy.Add(*(getattr(form, name) for form in self.parts[0]))
        return collected(total) if sympy.count_ops(total) < 40 and not total.has(sympy.erfc, sympy.erf) else total

    @cached_property
    def touched(self) -> list[tuple[Piece, Matrix]]:
        row, basis = self._row.entries.copy(), self.split.law.basis
        for k in set(range(4)) - {self.block, 0 if self.block == 3 and self.split.c != 0 else self.block}:
            row[:, basis.places(k)] = self.w.field.zero
        rows = ((piece, self.w.like(row) @ piece.basis) for piece in self.split.pieces)
        return [(piece, row) for piece, row in rows if not row.is_zero()]

    @cached_property
    def parts(self) -> tuple[tuple[Form, ...], tuple[tuple[Piece, Matrix], ...]]:
        """Independent summands of the limit: those with a named law, and the pieces that have none."""
        normals, mixtures, named, unnamed = [], [], [], []
        known: list[Any] = []
        for piece, row in self.touched:
            if not piece.rows.height:
                normals.append(self._normal(piece, row))
            elif (mixture := piece.mixture) is not None:
                scales = [self._among(known, scale) for scale in (row @ mixture.edges).entries[0]]
                moved = self.w.field.nonzero(self.w.field.array(scales))
                counts = (Counter(scales[i] for i in simplex if moved[i]) for simplex in mixture.simplices)
                mixtures.append(list(zip(mixture.weights, counts, strict=True)))
            elif (form := self._on_cone(piece, row)) is not None:
                named.append(form)
            else:
                unnamed.append((piece, row))
        if normals:
            named.insert(0, Normal(sum(form.mean for form in normals), sum(form.variance for form in normals)))
        if mixtures:
            named.append(self._gammas(mixtures))
        return tuple(named), tuple(unnamed)

    @property
    def form(self) -> Form | None:
        """The limit itself, where it has a name."""
        named, unnamed = self.parts
        return named[0] if len(named) == 1 and not unnamed else None

    def _among(self, known: list[Any], scale: Any) -> Any:
        """One spelling for equal scales, as partial fractions divide by their differences."""
        field = self.w.field
        differs = field.nonzero(field.add(field.array(known), field.array([scale] * len(known)), subtract=True))
        if differs.all():
            known.append(scale)
            return scale
        return known[differs.argmin()]

    def _normal(self, piece: Piece, row: Matrix) -> Normal:
        weights = piece.Q.divide(row.T)
        split = self.split
        mean = slope_along(
            split.law, -piece.basis @ weights, split.c, split.xi, split.c if split.c != 0 else sympy.S.One
        )
        return Normal(
            mean if self.unit == 1 else tidied(self.unit * mean), self.unit**2 * (row @ weights).to_sympy()[0]
        )

    def _on_cone(self, piece: Piece, row: Matrix) -> Form | None:
        weights = None if piece.is_exponential or piece.Q.rank > 1 else piece.Q.solve(row.T)
        if weights is None:
            return None
        side = int((row @ Cone(piece.rows).inner_point()).signs().item())
        normal = self._normal(piece, row)
        if piece.size == 1:
            return TruncatedNormal(normal.mean, normal.variance, side)
        # The exponent is a square in this functional alone, and the cone's width grows as its power size - 1.
        return None if any(self.split.linear(piece)) else Chi(piece.size, side * sympy.sqrt(normal.variance), side)

    def _gammas(self, mixtures: list[Scales]) -> Gammas:
        total: Scales = [(self.w.field.one, Counter())]
        for mixture in sorted(mixtures, key=len):
            total = [(a * b, first + second) for (a, first), (b, second) in product(total, mixture)]
            if len(total) > 1:
                total = [(weight, Counter({scale: shape})) for (scale, shape), weight in _poles(total).items()]
        field, poles = self.w.field, _poles(total)
        field.require_digits(field.array(list(poles.values())))
        written = {scale: self.length * field.to_sympy(scale) for scale, _ in poles}
        terms = ((written[scale], shape, field.to_sympy(weight)) for (scale, shape), weight in poles.items())
        signs = field.signs(field.array(list(written)))
        negative = (scale for scale, sign in zip(written.values(), signs, strict=True) if sign < 0)
        return Gammas(frozenset(term for term in terms if term[2] != 0), frozenset(negative))


def _poles(mixture: Iterable[tuple[Any, Counter[Any]]]) -> Poles:
    poles: Poles = defaultdict(int)
    for chance, shapes in mixture:
        for key, weight in partial_fractions(shapes).items():
            poles[key] = chance * weight + poles[key]
    return poles
