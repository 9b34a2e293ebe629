"""The model: a matrix, a noise family, a prior and a domain. It holds no truth and no data."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.fields.field import OutsideFieldError
from bvmsym.algebra.fields.floats import Floats
from bvmsym.errors import ImproperPosteriorError, InputError, NotConvexError, ShapeError
from bvmsym.frozen import Frozen, with_values, work_out
from bvmsym.inputs.backends import Backend
from bvmsym.inputs.given import TableLike
from bvmsym.inputs.reading import BlankReading, NumericReading, Reading
from bvmsym.inputs.size import check_exact_size
from bvmsym.inputs.table import Table
from bvmsym.model.domains import Domain, Orthant
from bvmsym.model.functions import ModelFunctions
from bvmsym.model.in_field import ModelInField, read_model
from bvmsym.model.noise.families import family
from bvmsym.model.noise.noise import Noise
from bvmsym.model.priors.expression import ExpressionPrior
from bvmsym.model.priors.prior import FlatPrior, Prior, ProductPrior
from bvmsym.model.priors.quadratic import GaussianPrior, QuadraticPrior

CHECK_AT_ONCE = 2500  # entries of the input, up to which convexity and the domain are checked on construction


class Model(Frozen):
    """An inverse problem with the posterior w(x) exp(-f̃(Ax + offset)/σ² - g(x)/γ²) on a polyhedron.

    Parameters
    ----------
    A : an n × p matrix. Lists, NumPy, SciPy sparse, SymPy, Fractions and strings such as "1/3" are all read.
    noise : "gaussian", "poisson", "binomial", "multinomial", "gamma", or a family object.
    prior : a prior object, or g as a SymPy expression or a string in x1..xp. Flat by default. Priors multiply.
    offset : a known background added to Ax: one number, or one for each row.
    domain : a `Polyhedron`, `Box`, `Simplex`, `Monotone` or `Reals`. The orthant x ≥ 0 by default.
    names : a name for each unknown. x1, ..., xp by default.
    """

    def __init__(
        self,
        A: TableLike,
        noise: str | Noise,
        prior: Prior | str | sympy.Expr | None = None,
        offset: TableLike | None = None,
        domain: Domain | None = None,
        names: Iterable[str] | None = None,
    ) -> None:
        matrix = Table("A", A, 2)
        self.n, self.p = matrix.shape
        if not (self.n and self.p):
            raise ShapeError(f"A has shape {self.n} × {self.p}, but needs at least one row and one column.")
        self.x = _symbols(names, self.p)
        self.noise = family(noise, self.n)
        if self.noise.ignored:
            matrix = matrix.times_rows(~np.isin(np.arange(self.n), self.noise.ignored))
        self.prior = _fitted(FlatPrior() if prior is None else prior, self.x)
        self.domain = _part("domain", (self.prior.domain or Orthant()) if domain is None else domain, Domain)
        C, d = self.domain.inequalities(self.p)
        own = (
            matrix,
            self.per_row("offset", 0 if offset is None else offset),
            C,
            d,
            *self.domain.equalities(self.p),
            *_alpha(self.prior, C, d),
        )
        self.tables = {table.name: table for table in (*own, *self.prior.tables, *self.noise.tables)}
        tables = self.tables.values()
        small = sum(np.prod(table.shape) for table in tables) <= CHECK_AT_ONCE
        if small and not any(table.expressions or table.noisy for table in tables):
            with suppress(OutsideFieldError, *self._allowed):
                work_out(self, "rational")

    @property
    def A(self) -> sympy.ImmutableMatrix:
        """The matrix, as it was read."""
        return self.tables["A"].to_sympy()

    @property
    def offset(self) -> sympy.ImmutableMatrix:
        return self.tables["offset"].to_sympy()

    def per_row(self, name: str, values: TableLike) -> Table:
        """A table with an entry for each row of A. A lone number stands for all rows."""
        table = Table(name, values, 1)
        if table.shape == (1,) and (isinstance(values, str | sympy.Expr) or not np.iterable(values)):
            return Table(name, np.repeat(table.given, self.n), 1)
        table.require((self.n,), "one for each row of A")
        return table

    def per_unknown(self, name: str, values: TableLike) -> Table:
        table = Table(name, values, 1)
        table.require((self.p,), "one for each column of A")
        return table

    def read(self, reading: Reading, gamma: Table | None = None) -> ModelInField:
        """The model's numbers in one field, checked. `gamma` holds the prior fixed."""
        return read_model(
            self.tables, self.noise, self.prior, self.x, reading, reading.matrix(gamma) if gamma else None
        )

    @cached_property
    def rational(self) -> ModelInField:
        check_exact_size(self.p, self.tables.values())
        return self.read(Reading())

    def with_values(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> "Model":
        """The model with numbers in place of its symbols."""
        A, offset, noise, prior, domain = with_values(
            (self.tables["A"], self.tables["offset"], self.noise, self.prior, self.domain), values
        )
        return Model(A, noise, prior, offset, domain, [symbol.name for symbol in self.x])

    @cached_property
    def prior_is_quadratic(self) -> bool:
        """Apart from any kinks."""
        return all(terms.is_quadratic for terms in self.prior.terms(BlankReading(), self.x))

    @cached_property
    def kink_count(self) -> int:
        return sum(len(kinks.levels) for kinks in self.prior.kinks(BlankReading(), self.p))

    @cached_property
    def prior_is_flat(self) -> bool:
        """Whether g is zero, so that γ has no part to play."""
        return not (self.prior.terms(BlankReading(), self.x) or self.kink_count)

    def prior_is_convex(self) -> bool:
        """Whether that is proved on the domain. It refuses an empty domain, where construction did not."""
        if "_is_convex" not in self.__dict__:
            proved = False
            with suppress(*self._allowed):
                proved = (self.__dict__.get("rational") or self.read(NumericReading(Floats()))).g_is_convex
            self._is_convex = proved
        return self._is_convex

    @property
    def _allowed(self) -> tuple[type[Exception], ...]:
        """A formula that is not convex has a posterior, though no limit. A matrix that is not is a slip."""
        factors = self.prior.factors if isinstance(self.prior, ProductPrior) else (self.prior,)
        is_matrix = any(isinstance(factor, GaussianPrior | QuadraticPrior) for factor in factors)
        return (
            ()
            if is_matrix and not any(isinstance(factor, ExpressionPrior) for factor in factors)
            else (NotConvexError,)
        )

    def lambdify(self, backend: Backend = "numpy") -> ModelFunctions:
        """f, g and their derivatives, for "numpy" or "mpmath"."""
        return ModelFunctions(self.tables, self.noise, self.prior, self.x, backend)

    def __repr__(self) -> str:
        parts = f"{self.noise.name} noise, {type(self.prior).__name__}, {type(self.domain).__name__}"
        return f"<Model: A of shape {self.n} × {self.p}, {parts}>"


def require_model(model: object) -> Model:
    if not isinstance(model, Model):
        raise InputError(f"The model is a {type(model).__name__}. Build one with Model(A, noise, prior).")
    return model


def _fitted(prior: Prior | str | sympy.Expr, x: tuple[sympy.Symbol, ...]) -> Prior:
    if isinstance(prior, ProductPrior):
        return ProductPrior(*(_fitted(factor, x) for factor in prior.given))
    return ExpressionPrior(prior, x) if isinstance(prior, str | sympy.Expr) else _part("prior", prior, Prior).fitted(x)


def _alpha(prior: Prior, C: Table, d: Table) -> tuple[Table, ...]:
    """α for each row of C, unless all are 1."""
    powers = prior.powers(C, d)
    for row in (row for row, power in powers.items() if (power + 1).is_positive is False):
        raise ImproperPosteriorError(
            f"The priors' weights on constraint {row + 1} multiply to α = {powers[row] + 1}, but it must be positive."
        )
    alpha = [powers.get(row, 0) + 1 for row in range(C.shape[0])] if any(powers.values()) else None
    return (Table("alpha", alpha, 1),) if alpha else ()


def _part(name: str, value: Any, kind: type[Any]) -> Any:
    if not isinstance(value, kind):
        example = "GaussianPrior(x0)" if kind is Prior else "Polyhedron(C, d)"
        raise InputError(f"The {name} is a {type(value).__name__}. Give an object such as {example}.")
    return value


def _symbols(names: Iterable[str] | None, p: int) -> tuple[sympy.Symbol, ...]:
    if names is None:
        return tuple(sympy.Symbol(f"x{i + 1}") for i in range(p))
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"names is {names!r}, but must be a list with one name for each unknown.")
    texts = [str(name) for name in names]
    if len(texts) != p:
        raise ShapeError(f"names has {len(texts)} entries, but needs {p}: one for each column of A.")
    seen: set[str] = set()
    for text in texts:
        if text in seen or not text.strip() or not text.isprintable():
            raise InputError(f"The name {text!r} is empty, repeated or not printable. Give each unknown its own name.")
        seen.add(text)
    return tuple(map(sympy.Symbol, texts))
