"""From the limit's exponent to the names of its factors."""

from collections.abc import Iterator, Sequence

import sympy

from bvmsym.limit.factors import Factor, factorise
from bvmsym.limit.restricted import WRITTEN_OUT, PriorFactor
from bvmsym.present.documents.document import Content, Display, Math, Paragraph, System, joined, listed, row
from bvmsym.present.documents.sums import over, times
from bvmsym.present.documents.values import factored, nonnegative, vector
from bvmsym.present.laws import LASSO, decay, factor_law
from bvmsym.symbols import OwnSymbol, sigma
from bvmsym.teaching.steps.squares import Square, kinks_in, square, total
from bvmsym.theory.limit import ConeLaw


def names(law: ConeLaw) -> Iterator[Content]:
    general, at_zero = factorise(law), factorise(law, sympy.S.Zero)
    density = f"{'w ' * bool(law.written_weight() != 1)}exp(−φ)"
    apart = " No term and no bound joins the groups below, so they are independent." * (len(general) > 1)
    yield Paragraph(f"The density of ${law.stem}$ is in proportion to ${density}$ on its support.{apart}")
    if law.basis.prior_is_fixed:
        general = at_zero
    yield from _factors(general)
    kinds = [(factor.u, factor.kind == "point") for factor in general]
    if changed := [factor for factor in at_zero if (factor.u, factor.kind == "point") not in kinds]:
        yield Paragraph("That is for $c > 0$. For $c = 0$, drop the terms in $c$.")
        yield from _factors(changed)
    if any(factor.kind == "lasso" for factor in general):
        yield LASSO


def _factors(factors: Sequence[Factor | PriorFactor]) -> Iterator[Content]:
    linear = [factor for factor in factors if isinstance(factor, Factor) and factor.kind == "Exp" and factor.side > 0]
    for factor in factors:
        yield from () if factor in linear else _factor(factor)
    if linear:
        laws = listed(Math(factor.u[0], " ∼ ", factor_law(factor)) for factor in linear)
        yield Paragraph(
            "On a half-line, a linear exponent gives an exponential law with its slope as the rate: ", laws, "."
        )


def _factor(factor: Factor | PriorFactor) -> Iterator[Content]:
    u, law = row(factor.u), Math(row(factor.u), " ∼ ", factor_law(factor))
    where = Paragraph(" on ", listed(nonnegative(factor.support))) if factor.support else Paragraph()
    if factor.kind == "point":
        yield Paragraph(
            "The bounds ", listed(nonnegative(factor.support)), " leave ", u, " only the value 0. So ", law, "."
        )
        return
    completed = square(factor) if isinstance(factor, Factor) and len(factor.u) <= WRITTEN_OUT else None
    if completed is not None and (any(completed.b) or len(factor.u) > 1):
        yield from _completed(factor, completed)
        bounds = ("With ", listed(nonnegative(factor.support)), ", that gives ") if factor.support else ("So ",)
        yield Paragraph(*bounds, law, ".") if factor.notation else _unnamed(factor)
        return
    weight = () if factor.weight == 1 and factor.exponent != 0 else (factor.weight,)
    density = joined([*weight, *[decay(factor.exponent)] * (factor.exponent != 0)], " ")
    lead = Paragraph("The density of ", u, " goes as ", density, where)
    if not factor.notation:
        yield Paragraph("The law of ", u, " has no short name. Its density", where, " goes as")
        yield Display(density)
    elif isinstance(factor, Factor) and factor.kind.endswith("Laplace"):
        t = sympy.Dummy(positive=True)
        rates = [factor.exponent.xreplace({factor.u[0]: side * t}).xreplace({t: 1}) for side in (1, -1)]
        yield Paragraph(
            lead, ". The exponent rises at the rate ", rates[0], " above 0, and ", rates[1], " below. So ", law, "."
        )
    else:
        yield Paragraph(lead, ". So ", law, ".")


def _unnamed(factor: Factor | PriorFactor) -> Paragraph:
    parts = [Paragraph("confined to ", listed(nonnegative(factor.support)))] * bool(factor.support)
    parts += [Paragraph("weighted by ", factor.weight)] * bool(factor.weight != 1)
    kinks = kinks_in(factor)
    parts += [Paragraph("multiplied by ", decay(kinks))] * bool(kinks != 0)
    return Paragraph("So ", row(factor.u), " has that normal law, ", listed(parts or ["as it is"]), ".")


def _completed(factor: Factor | PriorFactor, found: Square) -> Iterator[Content]:
    u = factor.u[0]
    if len(factor.u) == 1:
        gap = Math("(", u - found.m[0], ")²")
        half = found.Q[0] / 2
        yield Paragraph("Complete the square in ", u, ":")
        yield System((found.smooth, Math(" = ", times(half, gap), " + a constant")))
        return
    letter = u.name[0]
    yield Paragraph("The terms in ", row(factor.u), f" are $½{letter}ᵀQ{letter} − bᵀ{letter}$, where")
    yield Display(factored("Q", found.Q), vector("b", found.b))
    yield Paragraph(f"That is $½({letter} − m)ᵀQ({letter} − m)$ plus a constant, for the centre $m = Q⁻¹b$. Here")
    yield Display(factored("Q⁻¹", found.covariance), vector("m", found.m))


def of_the_total(law: ConeLaw) -> Iterator[Content]:
    if (found := total(law)) is None:
        return
    power = found.shape - 1
    weighted = ", with its weight," * bool(found.shape != found.size)
    t = OwnSymbol("t")
    yield Paragraph(
        "The likelihood's slope sees the total ", Math("t = ", over(found.in_x, sigma**2), " = ", found.in_u),
        f". The cone's slice at $t$ is $t$ times the slice at 1, and has {found.size - 1} "
        f"dimension{'s' * (found.size > 2)}. "
        f"So its size{weighted} goes as ", Math(t**power), ", and the density of $t$ as ", Math(t**power, " exp(−t)"),
        ". That is ", Math("t ∼ Gamma(", found.shape, ", 1)"), ".",
    )  # fmt: skip
