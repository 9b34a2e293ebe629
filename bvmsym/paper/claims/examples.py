"""The values that Examples 2 to 5 print. The paper's Z is written ξ₁."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy
from sympy import Rational, sqrt

from bvmsym.laws.normal import Normal, TruncatedNormal
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import y
from bvmsym.paper.claim import Claim, Condition, Label
from bvmsym.paper.problems import EXAMPLES
from bvmsym.paper.quantities import QUANTITIES, true_law
from bvmsym.paper.values import PointMass, Span, Support, UpToSign, gamma_law
from bvmsym.symbols import c, numbered, sigma
from bvmsym.theory.blocks import coordinate_symbols

v0, v1, v2, v3 = coordinate_symbols("v", (1, 1, 1, 1))
(Z,) = numbered("xi", 1)
x1, x2, Y1 = sympy.symbols("x1 x2 Y1")
EXP_1 = gamma_law(1)
half = Rational(1, 2)


@dataclass(frozen=True)
class Flagged:
    """A printed value that the record does not label "holds", and the right one, worked out by hand."""

    value: Any
    corrected: Any
    label: Label
    note: str
    condition: Condition | None = None


def times(factor: sympy.Expr, *entries: int) -> tuple[sympy.Expr, ...]:
    return tuple(factor * entry for entry in entries)


COLLAPSE = Flagged(
    EXP_1,
    gamma_law(2),  # exp(-t) times the length of the segment x₁ + x₂ = t
    "false",
    "The set on which $x₁ + x₂ = t$ has a length in proportion to $t$. The paper collapses that direction to a point "
    "and so loses the factor $t$. The printed law's 95% upper bound holds only 80% of the true mass.",
)

PRINTED: dict[str, dict[str, Any]] = {
    "example-2.1": {
        "y": 1,
        "x-star": (1, 0),
        "slope": 0,
        "null-space": Span(((1, -1),)),
        "gradient": (-3, -2),
        "lambda": -3,
        "zeta": (0, 1),
        "dims": (1, 0, 0, 1),
        "U0": (1, 1),
        "U3": (0, 1),
        "V0": (1, 0),
        "V3": (-1, 1),
        "regular": True,
        "support": Support((v3,)),
    },
    "example-2.2": {
        "x-star": (half, half),
        "gradient": times(Rational(-5, 2), 1, 1),
        "dims": (1, 1, 0, 0),
        "U0": (1, 1),
        "V0": times(half, 1, 1),
        "V1": UpToSign(times(sqrt(half), -1, 1)),
        "regular": True,
        "support": Support(()),
    },
    "example-3": {
        "y": 1,
        "x-star": (1, 0),
        "slope-formula": Flagged(
            1 - y / eta,
            eta - y,
            "misprint",
            "This is the Poisson gradient, in a Gaussian example. Its value, 0, is right.",
        ),
        "slope": 0,
        "gradient": (-2, -2),
        "lambda": -2,
        "zeta": (0, 0),
        "dims": (1, 1, 0, 0),
        "U0": (1, 1),
        "V0": times(half, 1, 1),
        "V1": UpToSign(times(sqrt(half), -1, 1)),
        "S": Flagged(
            frozenset({2}),
            frozenset(),
            "misprint",
            "The constraint is written on the rows in $S$, which is empty. $S*$ is meant.",
        ),
        "support": Support((v1,)),
        "v0-law": Flagged(
            Normal(Z, sympy.S.One),
            Normal(Z + 2 * c, sympy.S.One),  # v₀²/2 - ξv₀ + c(-2, -2)·(½, ½)v₀
            "conditional",
            "The prior's slope along $V₀$ shifts the centre when $c > 0$.",
            Condition("$c = 0$", lambda: true_law(EXAMPLES["example-3"].geometry, 0, sympy.S.Zero)),
        ),
        "v1-law": TruncatedNormal(sympy.S.Zero, sympy.S.One),
    },
    "example-4a": {
        "y": 0,
        "equation": Flagged(
            sympy.Eq(x1 + x2, 1),
            sympy.Eq(x1 + x2, 0),
            "misprint",
            "The exact datum is 0, as the rest of the example takes it to be.",
        ),
        "x-star": (0, 0),
        "slope": 1,
        "Z": frozenset({1}),
        "gradient": (-1, -1),
        "dims": (0, 1, 1, 0),
        "U2": (1, 1),
        "V1": UpToSign(times(sqrt(half), 1, -1)),
        "V2": times(half, 1, 1),
        "S1": frozenset({1, 2}),
        "support": Support((v2, v1, -v1)),
        "v1-law": PointMass(),
        "v2-law": COLLAPSE,
    },
    "example-4b": {
        "x-star": (0, 0),
        "dims": (0, 0, 1, 1),
        "U3": (0, 1),
        "V2": (1, 0),
        "V3": (-1, 1),
        "support": Support((v2, v3, -v3)),
        "v2-law": COLLAPSE,
        "v3-law": PointMass(),
    },
    "example-5": {
        "y": (2, 0),
        "x-star": (0, 0, 2, 0),
        "slope": (0, 1),
        "Z": frozenset({2}),
        "null-space": Span(((1, -1, 0, 0), (0, 0, 1, -1))),
        "gradient": (-1, -3, -2, -1),
        "zeta": (2, 0, 0, 1),
        "S": frozenset({1, 4}),
        "S-star": frozenset({1, 2, 4}),
        "U0": (1, 1, 1, 1),
        "U2": (1, 1, 0, 0),
        "U3": (2, 0, 0, 1),
        "V0": times(Rational(1, 5), -1, 1, 3, 2),
        "V1": UpToSign(times(sqrt(Rational(1, 10)), 1, -1, 2, -2)),
        "V2": times(Rational(1, 10), 3, 7, -4, -6),
        "V3": times(Rational(1, 5), 2, -2, -1, 1),
        "s": 1,
        "S1": frozenset({1, 2, 4}),
        "support": Support((v1, -v1, v2, v3)),
        "datum": Flagged(
            Y1 / sqrt(2) - 1,
            (Y1 - 2) / (sigma * sqrt(2)),
            "misprint",
            "A datum is standardised by its mean, 2, and its standard deviation, $σ√2$.",
        ),
        "v0-mean": Flagged(
            sqrt(2) * Z - 4 * c,
            sqrt(2) * Z + 4 * c,  # v₀²/4 - ξv₀/√2 - 2cv₀
            "false",
            "The prior's centre lies above the data's sum, so it pulls $v₀$ up. The two agree only when $c = 0$.",
        ),
        "v0-variance": 2,
        "v1-law": PointMass(),
        "v2-law": COLLAPSE,
        "v3-law": EXP_1,
    },
}

FEATURED = {
    "example-2.1": ("x-star", "V3"),
    "example-2.2": ("x-star",),
    "example-3": ("x-star", "v0-law"),
    "example-4a": ("v2-law",),
    "example-4b": ("v2-law",),
    "example-5": ("x-star", "v0-mean", "v2-law", "v3-law"),
}


def claims() -> Iterator[Claim]:
    for name, values in PRINTED.items():
        example = EXAMPLES[name]
        for key, value in values.items():
            quantity = QUANTITIES[key]
            printed = value if isinstance(value, Flagged) else Flagged(value, None, "holds", "")
            yield Claim(
                f"{name}/{key}",
                example.title,
                quantity.subject,
                printed.value,
                partial(lambda read, example: read(example.geometry), quantity.read, example),
                printed.label,
                condition=printed.condition,
                note=printed.note,
                witness=example.code + quantity.code if printed.label != "holds" else "",
                featured=key in FEATURED[name],
                corrected=printed.corrected,
            )
