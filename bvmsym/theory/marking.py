"""Check someone's answer. Any valid multiplier or basis is accepted; otherwise the first broken condition is named."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.cone import follows_from
from bvmsym.algebra.field import OutsideFieldError
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.errors import InputError
from bvmsym.model.table import Table, exact_scalar
from bvmsym.symbols import blocks
from bvmsym.theory.analysis import Analysis
from bvmsym.theory.sections.transforms import conditions_15, read_blocks, read_columns, user_field

PARTS = ("x_star", "lam", "zeta", "dims", "true_dims", "U", "V", "support", "true_support")
RANKS = ("rank A − rank A_Z", "p − rank(Aᵀ : ∇g)", "rank A_Z", "rank(Aᵀ : ∇g) − rank A")
SPANS = ("dim F₀ − dim F₃", "dim F₁", "p − dim F₀", "dim F₃ − dim F₁")
Fault = tuple[Any, ...]
"""Words, with mathematics between $ signs, and SymPy values."""


@dataclass(frozen=True)
class Marks:
    faults: dict[str, Fault | None]
    """For each part that was given, the first condition that it breaks."""

    @property
    def correct(self) -> bool:
        return not any(self.faults.values())


class Marker:
    """Each check yields its faults in order, and only the first is taken."""

    def __init__(self, analysis: Analysis, answer: Mapping[str, Any], c: sympy.Expr) -> None:
        self.analysis, self.answer, self.c = analysis, answer, c
        self.field, self.setting = user_field(analysis), analysis.problem.setting
        self.A, self.C, self.p = self._own(self.setting.A), self._own(self.setting.C), self.setting.A.width

    def marks(self) -> Marks:
        if not self.answer:
            raise InputError(f"Give at least one of {', '.join(PARTS)}.")
        return Marks({name: next(getattr(self, f"_{name}")(), None) for name in PARTS if name in self.answer})

    def _own(self, M: Matrix) -> Matrix:
        return Matrix(self.field, M.entries)

    def _vector(self, name: str, size: int) -> Matrix:
        table = Table(name, self.answer[name], 1)
        table.require((size,), "count the unknowns, rows or constraints again")
        return read_columns(name, table.exact[:, None], size, self.field)

    def _x_star(self) -> Iterator[Fault]:
        x, best = self._vector("x_star", self.p), self._own(self.analysis.solution.x_star)
        for row in np.flatnonzero(~(self.C @ x - self._own(self.setting.d)).nonnegative()):
            yield "It is outside the domain: it needs ", sympy.Ge(self.setting.slack(row), 0, evaluate=False), "."
        for row in np.flatnonzero((self.A @ (x - best)).nonzero_rows()):
            yield (
                f"It does not fit the exact data: row {row + 1} of $Ax$ should be ",
                (self.A @ best).to_sympy()[row],
                ".",
            )
        if not (x - best).is_zero():
            yield (
                "It fits the data, but does not minimise $g$: another point of the solution set has a smaller value.",
            )

    def _zeta(self) -> Iterator[Fault]:
        zeta, solution = self._vector("zeta", self.C.height), self.analysis.solution
        for row in np.flatnonzero(~zeta.nonnegative()):
            yield (f"$ζ ≥ 0$ fails in entry {row + 1}.",)
        for row in np.flatnonzero(zeta.nonzero_rows() & ~solution.active):
            yield (
                f"Complementary slackness fails: entry {row + 1} of $ζ$ is positive, and so is ",
                self.setting.slack(row),
                " at $x*$.",
            )
        if self.A.T.solve(self._own(solution.grad_g) - self.C.T @ zeta) is None:
            yield ("(14) fails: no $λ$ makes $∇g(x*) = Aᵀλ + ζ$.",)

    def _lam(self) -> Iterator[Fault]:
        solution = self.analysis.solution
        left = self._own(solution.grad_g) - self.A.T @ self._vector("lam", self.A.height)
        if "zeta" in self.answer:
            for i in np.flatnonzero((left - self.C.T @ self._vector("zeta", self.C.height)).nonzero_rows()):
                yield (f"(14) fails: $∇g(x*) = Aᵀλ + ζ$ is false in entry {i + 1}.",)
        elif not follows_from(self.C[solution.active], left.T).all():
            yield ("(14) fails: $∇g(x*) − Aᵀλ$ is not a valid $ζ$, which is non-negative and zero off the boundary.",)

    def _dims(self) -> Iterator[Fault]:
        return self._counts("dims", "p", RANKS, self.analysis.construction.dims)

    def _true_dims(self) -> Iterator[Fault]:
        return self._counts("true_dims", "q", SPANS, self.analysis.faces.dims)

    def _counts(self, name: str, letter: str, formulas: Sequence[str], right: Sequence[int]) -> Iterator[Fault]:
        for low, formula, given, value in zip("₀₁₂₃", formulas, self._vector(name, 4).to_sympy(), right, strict=True):
            if given != value:
                yield f"${letter}{low} = {formula}$ is not ", given, "."

    def _blocks(self, name: str) -> list[Matrix] | None:
        """The blocks of V that the answer gives, or None for a U with no inverse. A whole matrix is split by (16)."""
        given, dims = self.answer[name], self.analysis.construction.dims
        if isinstance(given, Mapping) or (
            len(given) == 4 and isinstance(given, Sequence) and not _is_whole(given, self.p)
        ):
            parts = read_blocks(name, given, self.p, self.field, by_rows=name == "U")
            whole, dims = beside(*parts), tuple(part.width for part in parts)
        else:
            whole = read_columns(name, given, self.p, self.field, by_rows=name == "U")
        if name == "U":
            if not whole.rank == whole.width == self.p:
                return None
            whole = whole.T.inverse()
        return [whole[:, end - width : end] for end, width in zip(np.cumsum(dims), dims, strict=True)]

    def _U(self) -> Iterator[Fault]:
        V = self._blocks("U")
        yield from (
            [("$U$ must be a $p × p$ matrix with an inverse.",)] if V is None else self._faults_of(V, "For $V = U⁻¹$, ")
        )
        if V is not None and "V" in self.answer and not (beside(*V) - beside(*self._blocks("V") or V)).is_zero():
            yield ("$U$ is not the inverse of the $V$ that was given.",)

    def _V(self) -> Iterator[Fault]:
        return self._faults_of(self._blocks("V") or [], "")

    def _faults_of(self, V: list[Matrix], lead: str) -> Iterator[Fault]:
        conditions = conditions_15(self.analysis, V)
        for statement in (statement for statement, met in conditions.met.items() if not met):
            yield (f"{lead}(15) needs that ${statement}$.",)
        if not conditions.invertible:
            yield (f"$V$ meets (15), but has rank {conditions.rank}, and so no inverse.",)

    def _support(self) -> Iterator[Fault]:
        """In the answer's own V or U where it gives one, by (22)."""
        name = next((name for name in "VU" if name in self.answer), None)
        if name is not None and next(getattr(self, f"_{name}")(), None):
            yield (f"It cannot be checked until ${name}$ is right.",)
        V = self._blocks(name) if name else None
        V = V or [read_columns("V", self.analysis.transform.V.to_sympy(k), self.p, self.field) for k in range(4)]
        bounds = beside(*V)[~self.analysis.solution.x_star.nonzero_rows()]
        block = np.repeat(range(4), [part.width for part in V])
        rows = [self.A.identity(self.p)[block >= 2]]
        for i in range(bounds.height):
            level = next((k for k in (1, 3, 0) if not bounds[[i], block == k].is_zero()), None)
            weights = [int(k == level) or self.c * int((k, level) == (0, 3)) for k in block]
            rows.append(bounds[[i]] * Matrix.of(self.field, [weights]))
        yield from self._same_cone("support", stack(*rows), blocks("v", [part.width for part in V]))

    def _true_support(self) -> Iterator[Fault]:
        law = self.analysis.limit
        yield from self._same_cone("true_support", self._rows(law.inequalities(self.c), law.u), law.u)

    def _same_cone(self, name: str, right: Matrix, symbols: Sequence[sympy.Symbol]) -> Iterator[Fault]:
        given = self.answer[name]
        given = re.split(r"[,;]|\band\b", given) if isinstance(given, str) else given
        forms = [form for relation in given for form in _nonnegative_forms(relation)]
        claimed = self._rows(forms, symbols)
        for i in np.flatnonzero(~follows_from(right, claimed)):
            yield "It is too small: nothing forces ", sympy.Ge(forms[i], 0, evaluate=False), "."
        for i in np.flatnonzero(~follows_from(claimed, right)):
            yield "It is too large: it lacks ", sympy.Ge(right[[i]].times(symbols)[0], 0, evaluate=False), "."

    def _rows(self, forms: Sequence[sympy.Expr], symbols: Sequence[sympy.Symbol]) -> Matrix:
        named, rows = {symbol.name: symbol for symbol in symbols} | {"c": self.c}, []
        for given in forms:
            form = given.xreplace({symbol: named.get(symbol.name, symbol) for symbol in given.free_symbols})
            row = [form.diff(symbol) for symbol in symbols]
            try:
                if sympy.expand(form - sum(a * symbol for a, symbol in zip(row, symbols, strict=True))) != 0:
                    raise OutsideFieldError(form)
                rows.append(self.field.array(row))
            except OutsideFieldError:
                raise InputError(f"{given} is not a linear form in {', '.join(map(str, symbols))}.") from None
        return Matrix(self.field, np.array(rows, dtype=object).reshape(-1, len(symbols)))


def _is_whole(given: Sequence[Any], p: int) -> bool:
    """With four unknowns, four plain lists of four numbers are a matrix, and not four blocks."""
    return p == 4 and all(isinstance(row, list | tuple) and np.shape(row) == (4,) for row in given)


def _nonnegative_forms(relation: Any) -> list[sympy.Expr]:
    """A relation or its text, or an expression that is to be non-negative. An open cone counts as its closure."""
    if isinstance(relation, sympy.Rel):
        sides, signs = [relation.lhs, relation.rhs], [relation.rel_op]
    elif isinstance(relation, str):
        parts = re.split(r"(>=|<=|==|[=<>≥≤])", relation)
        sides, signs = [exact_scalar(part, "the support") for part in parts[::2] if relation.strip()], parts[1::2]
    else:
        sides, signs = [exact_scalar(relation, "the support")], []
    if "!=" in signs:
        raise InputError(f"{relation} does not describe a cone. Use >=, <= or =.")
    ways = [(1,) if sign[0] in ">≥" else (-1,) if sign[0] in "<≤" else (1, -1) for sign in signs]
    return (
        [way * (a - b) for a, b, both in zip(sides, sides[1:], ways, strict=False) for way in both] if signs else sides
    )
