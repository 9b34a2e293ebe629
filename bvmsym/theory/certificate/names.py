"""Named laws as they are printed, and what each name means.

The certificate reads the printed notation itself, so a slip in the code that writes a name is caught too. To add a
law, add its notation to `CATALOGUE`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import sympy

from bvmsym.errors import CertificateError

Notation = tuple[str | sympy.Basic | sympy.MatrixBase, ...]
Mixture = tuple[tuple[sympy.Expr, int | sympy.Expr, sympy.Expr], ...]
"""The scale, the shape and the weight of each part."""
Powers = tuple[tuple[sympy.Expr, sympy.Expr], ...]
"""A weight: linear forms, each with its power."""


@dataclass(frozen=True)
class NamedFactor:
    """The law of some coordinates, which are independent of the rest."""

    u: tuple[sympy.Symbol, ...]
    kind: str
    notation: Notation
    """Its name with its parameters, or nothing where it is given by its exponent and its cone."""
    exponent: sympy.Expr | None = None
    """None where it is too large to be shown."""
    support: tuple[sympy.Expr, ...] = ()
    weight: Powers = ()


@dataclass(frozen=True)
class NamedProduct:
    factors: tuple[NamedFactor, ...]
    only_at_zero: bool = False
    """Whether it is claimed for c = 0 alone."""


@dataclass(frozen=True)
class NamedMarginal:
    """wᵀ(x - x*)/scale tends to the sum of independent laws. With no summands, only the scale is claimed."""

    w: tuple[sympy.Expr, ...]
    scale: sympy.Expr
    c: sympy.Expr
    xi: tuple[sympy.Expr, ...]
    summands: tuple[Notation, ...] = ()
    mixtures: tuple[Mixture, ...] = ()
    """One for each summand that is a "Gamma mixture"."""
    is_on_tie: bool = False
    """Whether it rests on an equality among the symbols, which holds at their point."""
    counts: tuple[int, ...] = ()
    """In dark rows."""


@dataclass(frozen=True)
class NamedLaws:
    u: tuple[sympy.Symbol, ...] = ()
    basis: tuple[sympy.ImmutableMatrix, ...] = ()
    products: tuple[NamedProduct, ...] = ()
    scales: tuple[sympy.Expr, ...] = ()
    """Of the unknowns."""
    marginals: Iterable[NamedMarginal] = ()


@dataclass(frozen=True)
class Kernel:
    """A density in proportion to |t|^(shape - 1) exp(-(t - centre)²/(2 variance) - rate t - kink |t|).

    It lies where side t ≥ 0.
    """

    side: int = 0
    shape: sympy.Expr | int = 1
    rate: sympy.Expr | int = 0
    centre: sympy.Expr | int = 0
    variance: sympy.Expr | None = None
    positive: sympy.Expr | int = 1
    """A parameter that must be positive, though the density does not show its sign."""
    kink: sympy.Expr | int = 0

    def reflected(self) -> "Kernel":
        return replace(self, side=-self.side, rate=-self.rate, centre=-self.centre)


def _gamma(shape: sympy.Expr | int, rate: sympy.Expr | int) -> list[Kernel]:
    return [Kernel(1, shape, rate)]


def _chi(degrees: sympy.Expr | int, scale: sympy.Expr) -> list[Kernel]:
    return [Kernel(1, degrees, variance=scale**2, positive=scale)]


def _laplace(scale: sympy.Expr = sympy.S.One) -> list[Kernel]:
    return [Kernel(1, rate=1 / scale), Kernel(-1, rate=-1 / scale)]


def _cut(side: int) -> Callable[..., list[Kernel]]:
    return lambda centre, variance: [Kernel(side, centre=centre, variance=variance)]


HALF_LINES = {1: "[0, ∞)", -1: "(−∞, 0]"}
CATALOGUE: dict[str, Callable[..., list[Kernel]]] = {
    **{f"N(#, #) on {line}": _cut(side) for side, line in HALF_LINES.items()},
    **{f"half-normal: N(0, #) on {line}": partial(_cut(side), 0) for side, line in HALF_LINES.items()},
    "N(#, #)": _cut(0),
    "Exp(#)": partial(_gamma, 1),
    "Gamma(#, 1)": partial(_gamma, rate=1),
    "Gamma(#, rate #)": _gamma,
    "Rayleigh(#)": partial(_chi, 2),
    "chi(#, scale #)": _chi,
    "Laplace(scale #)": _laplace,
    "Laplace": _laplace,
    "asymmetric Laplace(rate # above 0, rate # below)": lambda a, b: [Kernel(1, rate=a), Kernel(-1, rate=-b)],
    "lasso: N(#, #) with a kink of rate #": lambda m, v, rate: [Kernel(centre=m, variance=v, kink=rate)],
}
"""For each notation, with # for its parameters, the independent laws of which it is the sum."""


def summands(notation: Notation) -> Iterator[Kernel]:
    """What a notation such as Exp(1) − Gamma(2, rate 3) means."""
    values = [part for part in notation if not isinstance(part, str)]
    text = "".join(
        str(part) if isinstance(part, str) or part in (0, 1) else f"#{values.index(part)}" for part in notation
    )
    for term in text.replace(" − ", " + −").split(" + "):
        is_negative, term = term.startswith("−"), term.removeprefix("−")
        for name, meaning in CATALOGUE.items():
            if found := re.fullmatch(re.escape(name).replace(r"\#", r"(#?\d+)"), term):
                given = (
                    values[int(value[1:])] if value[0] == "#" else sympy.Integer(value) for value in found.groups()
                )
                yield from (kernel.reflected() if is_negative else kernel for kernel in meaning(*given))
                break
        else:
            raise CertificateError(f"{written(notation)} is not the name of a law that the certificate knows.", "laws")


def one_kernel(notation: Notation) -> Kernel | None:
    """None for a sum of several laws. The difference of two exponentials is one law, with a kink."""
    first, *rest = summands(notation)
    if len(rest) == 1 and [first, *rest] == [Kernel(1, rate=first.rate), Kernel(-1, rate=rest[0].rate)]:
        return Kernel(rate=(first.rate + rest[0].rate) / sympy.S(2), kink=(first.rate - rest[0].rate) / sympy.S(2))
    return None if rest else first


def written(notation: Notation) -> str:
    return "".join(map(str, notation))
