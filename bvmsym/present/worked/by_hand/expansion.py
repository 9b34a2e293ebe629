"""Taylor's series of the exponent, what survives of it, and the rescaled bounds."""

from collections.abc import Iterator, Sequence

import sympy

from bvmsym.formulas.terms import derivative
from bvmsym.model.in_field import absolute
from bvmsym.model.noise.links import eta
from bvmsym.present.documents.document import Bullets, Content, Display, Grid, Math, Paragraph, System, joined, listed
from bvmsym.present.documents.sums import over, series, size_text
from bvmsym.present.documents.values import nonnegative
from bvmsym.symbols import c
from bvmsym.teaching.steps.substitution import Bound, Series, Substituted, bounds
from bvmsym.teaching.steps.taylor import RATIO, Expansion, Kink, expansion
from bvmsym.theory.blocks import DATA_SLOPE, PRIOR_SLOPE
from bvmsym.theory.limit import ConeLaw

PRIMES = ("f̃′", "f̃′′", "f̃′′′")
LONGEST = 8  # terms of a coefficient that tends to zero, up to which it is written


def likelihood(law: ConeLaw, with_rows: bool = True) -> Iterator[Content]:
    found = expansion(law)
    degree = len(found.rows[0].derivatives)
    if with_rows:
        yield from _rows(law, found)
        taylor = " + ".join(("f̃′Δη", "f̃′′Δη²/2", "f̃′′′Δη³/6")[:degree]) + " + …" * (not found.is_whole[0])
        yield Paragraph(
            f"If its $η$ moves by $Δη$, a row's loss rises by ${taylor}$. Sum over the rows, and divide by $σ²$:"
        )
    else:
        yield Paragraph("The rows' derivatives are as before. With these steps, Taylor's series gives")
    yield System(
        (
            "(f(x) − f(x*))/σ²".replace("x*", "o" if law.restricted else "x*"),
            _short(found.likelihood, found.is_whole[0]),
        )
    )


def _rows(law: ConeLaw, found: Expansion) -> Iterator[Content]:
    truth, degree = law.truth, len(found.rows[0].derivatives)
    yield Paragraph(
        "Write each datum as its exact value plus $ξⱼ$ standard deviations, each of which is $σ$ times the root of the "
        "family's variance.",
        general=True,
    )
    if truth.model.noise.sums_to_one:
        yield Paragraph(
            "Multinomial shares are Poisson rates, given that they sum to 1. So take the Poisson variances, with "
            "independent $ξⱼ$. Their part that changes the sum drops out below, as the rows of $η$ keep a fixed sum."
        )
    loss = truth.model.noise.loss
    formulas = [sympy.factor_terms(derivative(loss, *[eta] * k), clear=False) for k in range(1, degree + 1)]
    if sum(map(sympy.count_ops, formulas)) < 60:
        own = "With $v$ for its variance, a row's" if truth.model.mixing is not None else "The"
        yield Paragraph(f"{own} loss has the derivatives")
        yield Display(*(Math(f"{name} = ", formula) for name, formula in zip(PRIMES, formulas, strict=False)))
    header = ("Row", "$η$", "Variance", "Datum $y$", *(f"${name}$" for name in PRIMES[:degree]))
    starts = truth.independent_predictor.to_sympy()
    yield Grid(
        header,
        [
            (str(j + 1), starts[j], truth.variance[j], series(own.datum), *map(series, own.derivatives))
            for j, own in enumerate(found.rows)
        ],
    )
    if degree > 2 and any(variance != 0 for variance in truth.variance):
        yield Paragraph("The noise in $f̃′′′$ is too small to matter.", general=True)
    if truth.is_fitted and truth.Z.any():
        yield Paragraph("A datum on the end of its range has no noise. Put it into the loss before you differentiate.")


def _short(terms: Series, is_whole: bool) -> Math:
    """As a right side, up to the first long term that vanishes."""
    kept: Series = {}
    for size, value in terms.items():
        if size not in (1, RATIO) and len(sympy.Add.make_args(value)) > LONGEST:
            return Math(" = ", series(kept, is_whole=False))
        kept[size] = value
    return Math(" = ", series(kept, is_whole=is_whole))


def prior(law: ConeLaw, with_rows: bool = True) -> Iterator[Content]:
    found, model = expansion(law), law.truth.model
    if model.prior_is_fixed:
        there = "g(o + W₁u₁)/γ²" if law.restricted else "g(x*)/γ²"
        along = law.restricted.whole.exponent if law.restricted else 0
        value = (" Up to a constant, that is ", along, ".") if along != 0 else (" That is a constant.",)
        yield Paragraph(f"The prior is not expanded. As $g$ is continuous, $g(x)/γ²$ tends to ${there}$.", *value)
    elif model.g or model.K.height:
        yield from _prior(law, found, with_rows)
    else:
        yield Paragraph("As $g = 0$, it adds nothing to the exponent.")
    yield from _survivors(law, found)


def _prior(law: ConeLaw, found: Expansion, with_rows: bool) -> Iterator[Content]:
    model = law.truth.model
    yield from [Bullets([_kink(law, kink) for kink in found.kinks])] if found.kinks else ()
    name = "g₀" if any(not kink.side for kink in found.kinks) else "g"
    if with_rows:
        lead = "Let $g₀$ be $g$ without the kinks that stay. " * (name != "g")
        more = " + …" * (model.P is None)
        yield Paragraph(f"{lead}With $z = x − x*$, ${name}$ rises by $∇{name}·z + ½zᵀ∇²{name} z{more}$. Here")
        slope = Math(" = ", found.slope, *(" = ", series(found.rise)) * bool(found.slope != 0))
        yield System((f"∇{name}·z", slope), (f"½zᵀ∇²{name} z", Math(" = ", found.curvature)))
        yield Paragraph("Put in the steps $z$, and divide by $γ²$:")
    else:
        yield Paragraph("The prior has ", Math("∇g·z = ", series(found.rise)), ", and so")
    whole = found.is_whole[1]
    if model.P is None:  # the later derivatives add to every term that vanishes
        yield System(
            (f"({name}(x) − {name}(x*))/γ²", _short({k: v for k, v in found.prior.items() if k in (1, RATIO)}, False))
        )
    else:
        yield System((f"({name}(x) − {name}(x*))/γ²", _short(found.prior, whole)))


def _kink(law: ConeLaw, kink: Kink) -> Paragraph:
    lead = Paragraph(
        "The kink at ",
        Math(kink.form, " = 0"),
        " has ",
        Math(kink.form, " = ", series(kink.value.steps, kink.value.start)),
    )
    linear = Math("|", kink.form, "| = ", kink.side * kink.form)
    if not kink.is_met:
        return Paragraph(lead, ". That keeps its sign near $x*$, so ", linear, ", a linear term.")
    if not kink.side:
        return Paragraph(
            lead, ". Over $γ²$ it stays, and adds ", Math("|", kink.value.limit(PRIOR_SLOPE), "|"), " to the exponent."
        )
    if kink.value.level is not None and kink.value.level.scale == sympy.sqrt(PRIOR_SLOPE.scale):
        wall = Math(kink.side * kink.value.limit(kink.value.level), " ≥ 0")
        return Paragraph(
            lead, ". On one side ", linear, ", a linear term. On the other it costs a further multiple of $1/γ$, "
            "so it acts as the bound ", wall, ".",
        )  # fmt: skip
    return Paragraph(lead, ". That keeps one sign on the cone, so ", linear, ", a linear term.")


def _survivors(law: ConeLaw, found: Expansion) -> Iterator[Content]:
    model = law.truth.model
    sizes = list(dict.fromkeys([*found.likelihood, *(found.prior if model.P is not None else ())]))
    first = found.likelihood.get(sympy.S.One, 0) + found.prior.get(sympy.S.One, 0)
    rows: list[tuple[object, ...]] = [("1", "1", sympy.S(first))]
    rows += [("$σ/γ²$", c, found.prior[RATIO])] if RATIO in found.prior else []
    if kinks := [absolute(kink.value.limit(PRIOR_SLOPE)) for kink in found.kinks if not kink.side]:
        rows += [("the kinks", "", sympy.Add(*kinks))]
    if law.restricted and law.restricted.whole.exponent != 0:
        rows += [("the prior", "", law.restricted.whole.exponent)]
    small = [size_text(size) for size in sizes if size not in (1, RATIO)]
    small += ["…"] * (not all(found.is_whole))
    rows += [(joined(small) if small != ["…"] else "smaller ones", "0", "the rest")] * bool(small)
    yield Grid(("Factor", "Tends to", "Its terms"), rows)
    yield Paragraph("So the exponent tends to")
    yield System((f"φ({law.stem})", Math(" = ", found.exponent)))


def constraints(law: ConeLaw) -> Iterator[Content]:
    found = bounds(law)
    if not found:
        yield Paragraph("The domain has no bounds.")
        return
    tight = [bound for bound in found if bound.is_tight]
    if tight:
        yield Paragraph(
            "Divide each bound that binds by the largest scale in it. Smaller scales then drop out"
            + ", but for $σ/γ² → c$." * (not law.basis.prior_is_fixed)
            + "." * law.basis.prior_is_fixed,
            general=True,
        )
        notes = [", which the others imply" * (not bound.is_kept) for bound in tight]
        yield from table(law, [(bound.form, bound.value) for bound in tight], notes)
    far = [bound for bound in found if not bound.is_tight]
    if room := [bound for bound in far if not bound.limit.free_symbols & set(law.u)]:
        values = listed(Math(bound.form, " → ", bound.limit) for bound in room)
        holds = "those bounds hold" if len(room) > 1 else "that bound holds"
        yield Paragraph("As ", values, f", {holds} in the limit, whatever ${law.stem}$ is.")
    if along := [bound for bound in far if bound not in room]:
        yield Paragraph("Along the solution set, ", listed(Math(b.form, " → ", b.limit, " ≥ 0") for b in along), ".")
    yield from _weight(law, found)


def table(
    law: ConeLaw, tight: Sequence[tuple[sympy.Expr, Substituted]], notes: Sequence[str] = ()
) -> Iterator[Content]:
    """Of bounds that bind, before and after their limit. With no notes, they are the paper's."""
    rows = []
    for k, (form, value) in enumerate(tight):
        assert value.level is not None
        note = notes[k] if notes else ", which the paper leaves out" * (value.level is DATA_SLOPE)
        limit = Paragraph(Math(value.limit(value.level), " ≥ 0"), note)
        rows.append((over(form, value.scale), series(value.over(value.scale)), limit))
    yield Grid(("Bound", "Equals", "In the limit"), rows)


def _weight(law: ConeLaw, found: list[Bound]) -> Iterator[Content]:
    if weighted := [bound for bound in found if bound.power != 0]:
        yield Paragraph(
            "The weight $w$ is a product of powers of the bounds. Each scale, and each bound that tends to a number, "
            "gives a constant factor. So, up to a constant,"
        )
        moving = [bound for bound in weighted if bound.limit.free_symbols & set(law.u)]
        product = sympy.Mul(*(sympy.Pow(b.limit, b.power, evaluate=False) for b in moving), evaluate=False)
        same = not moving or product.doit() == law.written_weight()
        yield Display(Math("w → ", *(() if same else (product, " ∝ ")), law.written_weight()))


def cone(law: ConeLaw) -> Iterator[Content]:
    if forms := law.inequalities():
        has_walls = law.solution.one_sided(law.truth.model.K).height if law.solution.met.any() else 0
        lead = "With any kink that acts as a bound, that" if has_walls else "That"
        yield Paragraph(f"{lead} leaves the {'support' if law.restricted else 'cone'}")
        yield Display(*nonnegative(forms))
