"""Mark the scales of the unknowns, and the limit laws of linear quantities."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix, beside
from bvmsym.errors import InputError, ShapeError
from bvmsym.inputs.notation import key, plain
from bvmsym.inputs.parser import quoted
from bvmsym.inputs.typed import parted
from bvmsym.limit.components import Factorisation
from bvmsym.limit.functional import Marginal
from bvmsym.symbols import c, gamma, sigma
from bvmsym.teaching.answers import Names, Reader, unwrapped
from bvmsym.teaching.coordinates import Fault
from bvmsym.teaching.laws import Sum, of_named, read_law
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE, NESTED, PRIOR_CURVATURE, PRIOR_SLOPE, Block
from bvmsym.theory.certificate.claimed import without_roots
from bvmsym.theory.geometry import Geometry

SCALES = {"sigma": sigma, "gamma": gamma}
HELD_BY = {
    DATA_SLOPE: "the likelihood's slope",
    DATA_CURVATURE: "the likelihood's curvature",
    PRIOR_SLOPE: "the prior's slope",
}
ITEMS = r"[,;\n]|\band\b"
NEARBY = sympy.Rational(1, 10**12)


@dataclass(frozen=True, eq=False)
class LimitMarker:
    geometry: Geometry
    c: sympy.Expr
    parameters: Names

    def _formula(self, part: str, given: object, more: Names) -> sympy.Expr:
        return Reader(part, self.parameters, tuple).formula(given, more)

    def scales(self, given: object) -> Iterator[Fault]:
        faces, x = self.geometry.faces, self.geometry.truth.model.x
        blocks = faces.leading_blocks()
        for i, entry in self._per_unknown(given):
            scale, right = (
                self._formula(
                    "scales", re.sub(r"^O\s*(?=\()", "", plain(entry)) if isinstance(entry, str) else entry, SCALES
                ),
                faces.scales[i],
            )
            if scale == right or (self.c != 0 and {scale, right} == {sigma, gamma**2}):
                continue
            known = [block for block in NESTED if block.scale_under(faces.prior_is_fixed) == scale]
            if not (known or scale == 0):
                allowed = "σ², σ, or 1" if faces.prior_is_fixed else "σ², σ, γ² or γ"
                yield "The scale of ", x[i], f" is one of {allowed}."
            elif faces.fixed[i]:
                yield "The domain's equalities leave ", x[i], " no room to move."
            elif not known or NESTED.index(known[0]) < NESTED.index(Block(blocks[i])):
                free = f"that {HELD_BY[known[0]]} does not feel" if known else "of the domain"
                yield "The scale of ", x[i], f" is larger: it moves on some step {free}."
            else:
                yield "The scale of ", x[i], " is smaller: it does not move on any step that is of that scale."

    def _per_unknown(self, given: object) -> list[tuple[int, Any]]:
        """From a list, a mapping by name, or text in either form."""
        x = self.geometry.truth.model.x
        places = {f"x{i + 1}": i for i in range(len(x))} | {key(symbol.name): i for i, symbol in enumerate(x)}
        if isinstance(given, str):
            text = re.sub(r"^scales?\s*[:=]", "", plain(given).rstrip("."))
            items = [item.strip() for item in parted(unwrapped(text), ITEMS) if item.strip()]
            pairs = [re.split(r"[:=~∼≍]", item) for item in items]
            if all(len(pair) == 1 for pair in pairs):
                given = items[0].split() if len(items) == 1 < len(x) else items
            else:  # in x1, x2: σ², a name with no scale takes the next one
                given, scale = dict[str, Any](), None
                for *names, last in reversed(pairs):
                    names, scale = (names, last) if names else ([last], scale)
                    given |= dict.fromkeys(names, scale)
        if isinstance(given, Mapping):
            named = {key(str(name).strip()): value for name, value in given.items()}
            for name in (name for name, value in named.items() if name not in places or value is None):
                raise InputError(f"scales gives no scale to an unknown in {quoted(name)}.")
            found = {places[name]: value for name, value in named.items()}
        elif isinstance(given, Sequence | np.ndarray | sympy.MatrixBase):
            found = dict(enumerate(given))
        else:
            found = {0: given}
        if len(found) != len(x):
            raise ShapeError(f"scales has {len(found)} entr{'y' if len(found) == 1 else 'ies'}, but needs {len(x)}.")
        return sorted(found.items())

    def laws(self, given: object) -> Iterator[Fault]:
        for name, text in self._quantities(given):
            if not isinstance(text, str):
                raise InputError(f'A law is given as text, such as "Gamma(2, 1)", and not as {type(text).__name__}.')
            yield from self._law(name, plain(text))

    def lacks(self, given: object, w: Matrix) -> bool:
        """Whether none of the laws is that of wᵀx, or of a multiple of it."""
        return all(beside(w, self._quantity(name)[1]).rank > 1 for name, _ in self._quantities(given))

    def _quantities(self, given: object) -> list[tuple[Any, Any]]:
        x = self.geometry.truth.model.x
        if isinstance(given, str):
            text = (
                re.sub(r"(?<=[~∼])\s+|\n(?![^\n]*[~∼])", " ", plain(given))
                if re.search("[~∼]", given)
                else plain(given)
            )
            given = [item for item in parted(unwrapped(text), ITEMS + r"|(?<=\))\s+(?=\S+\s*[~∼])") if item.strip()]
        if isinstance(given, Mapping):
            pairs = list(given.items())
        elif not isinstance(given, Sequence):
            raise InputError('laws needs a quantity and its law, as in {"x1 + x2": "Gamma(2, 1)"}.')
        elif all(isinstance(item, str) and re.search(r"[~∼→]|->|\bsim\b|\\sim", item) for item in given):
            pairs = [tuple(re.split(r"[~∼→]|->|\bsim\b|\\sim", item, maxsplit=1)) for item in given]
        elif len(given) == len(x):
            pairs = [(symbol, law) for symbol, law in zip(x, given, strict=True) if law is not None]
        else:
            raise ShapeError(
                f"laws needs one law for each of the {len(x)} unknowns, or each with its quantity: x1 ~ Exp(1)."
            )
        if not pairs:
            raise InputError("laws is empty.")
        return pairs

    def _law(self, name: object, text: str) -> Iterator[Fault]:
        law, model = self.geometry.limit, self.geometry.truth.model
        settings = {"c": c, **{symbol.name: symbol for symbol in law.xi}} | (
            {"xi": law.xi[0]} if len(law.xi) == 1 else {}
        )
        settings = {own: symbol for own, symbol in settings.items() if own not in self.parameters}
        answer = read_law(text, lambda formula: self._formula("laws", formula, settings))
        held = answer.shift.free_symbols.union(*(v.free_symbols for p in answer.parts for v in (p.scale, *p.shape)))
        xi = law.xi if held & set(law.xi) else (sympy.S.Zero,) * len(law.xi)
        c_value = sympy.S.Zero if model.prior_is_fixed else c if c in held or not self.c.is_number else self.c

        quantity, w, length, constant, scale = self._quantity(name)
        marginal = Marginal(Factorisation(law, c_value, xi), w, length)
        named, unnamed = marginal.parts
        parts = [of_named(own) for own in named]
        if unnamed or None in parts:
            raise InputError(f"The limit law of {quantity} has no name, so it is not marked. Choose another quantity.")
        right = sum((part for part in parts if part is not None), Sum(sympy.S.Zero, ()))
        if scale is not None and scale != marginal.scale:
            if c_value == 0 or {scale, marginal.scale} != {sigma, gamma**2}:
                yield "Over ", scale, " it has no limit law: ", quantity, " has another scale."
            right = right.times(c_value if scale == gamma**2 else 1 / c_value)
        if marginal.scale == 1:
            right += Sum(constant, ())
        elif constant is not None and constant != 0 and not self._equal(constant, -marginal.centre):
            yield "The posterior does not centre ", quantity, " at 0."
        if wrong := answer.difference(right, self._equal):
            yield "The law of ", quantity, f" is not that. {wrong}"

    def _quantity(self, name: object) -> tuple[sympy.Expr, Matrix, sympy.Expr, sympy.Expr, sympy.Expr | None]:
        """A form in x, with its row, that row's irrational factor, its constant, and any scale that it was put over."""
        law, model = self.geometry.limit, self.geometry.truth.model
        x, basis = model.x, law.basis
        names = {f"x{i + 1}": s for i, s in enumerate(x)} | {s.name: s for s in (*law.u, *x)} | SCALES
        text = plain(name).rpartition("=")[2].strip() if isinstance(name, str) else name
        form = self._formula("laws", names.get(str(name).strip(), text), names)
        factor, form = sympy.factor_terms(form).as_independent(*x, *law.u, as_Add=False)
        number, size = factor.as_independent(sigma, gamma, as_Add=False)
        form, scale = sympy.expand(number * form), None if size == 1 else 1 / size
        own = law.u if form.has(*law.u) else x
        row = [form.coeff(symbol) for symbol in own]
        constant = sympy.expand(form - sympy.Add(*(a * b for a, b in zip(row, own, strict=True))))
        if any(value.has(*x, *law.u, sigma, gamma) for value in (*row, constant)) or not any(row):
            raise InputError(f"{quoted(str(name))} must be linear in the unknowns, or in the worked solution's u.")
        if own is x:
            values, length = without_roots(row, model.field, "")
            return form, Matrix.of(model.field, values), length, constant, scale
        if len({basis.block_of[i] for i, value in enumerate(row) if value != 0}) > 1 or constant != 0 or scale:
            raise InputError(f"{quoted(str(name))} must be a sum of coordinates of one block.")
        values, length = without_roots([a / b for a, b in zip(row, basis.factors, strict=True)], model.field, "")
        w = basis.dual.T @ Matrix.of(model.field, values)
        is_along = basis.prior_is_fixed and basis.block_of[int(np.flatnonzero(row)[0])] is PRIOR_CURVATURE
        return form, w, length, -length * (w.T @ law.origin).to_sympy()[0] * int(is_along), None

    def _equal(self, first: sympy.Expr, second: sympy.Expr) -> bool:
        """To 40 digits, at two points near the symbols' own. The formulas are analytic there."""
        witness, gap = self.geometry.truth.model.field.witness, first - second
        for k in (1, 2) if gap != 0 else ():
            symbols = sorted(first.free_symbols | second.free_symbols, key=str)
            point = {
                s: witness.get(s, sympy.sqrt(k + j + 1)) + NEARBY * sympy.log(k + 2 * j + 2)
                for j, s in enumerate(symbols)
            }
            a, b = (value.xreplace(point).evalf(60) for value in (first, second))
            if not (a - b).is_finite or abs(a - b) > 1e-40 * (abs(a) + abs(b)) + 1e-300:
                return False
        return True
