"""The proof of the laws that are named in a fixed prior on the solution set."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Field
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.theory.certificate.arithmetic import Scalars, require
from bvmsym.theory.certificate.claimed import direction, in_field
from bvmsym.theory.certificate.names import NamedFactor, NamedMarginal, Notation, one_kernel, written
from bvmsym.theory.certificate.parts import joined_groups
from bvmsym.theory.certificate.restricted import ProvedPrior

Marks = list[tuple[sympy.Expr, sympy.Expr]]
"""Points of the line, each with a size."""


class Line(NamedTuple):
    """∏ |t - point|^power exp(-curvature t²/2 - slope t - Σ rate |t - point|), on one side of each end."""

    ends: Marks
    powers: Marks
    kinks: Marks
    curvature: sympy.Expr
    slope: sympy.Expr


def check_prior_factors(prior: ProvedPrior, factors: Sequence[NamedFactor]) -> None:
    places = [[prior.u.index(symbol) if symbol in prior.u else -1 for symbol in factor.u] for factor in factors]
    require(
        sorted(chain(*places)) == list(range(len(prior.u))), "laws", "The factors do not hold each coordinate once."
    )
    groups = _groups(prior)
    for factor, own in zip(factors, places, strict=True):
        require(
            all(set(group) <= set(own) for group in groups if group[0] in own or group[-1] in own),
            "laws",
            "Block 1 is not that product.",
        )
        part = _part(prior, own)
        if not factor.notation:
            if factor.exponent is not None:
                prior.check_exponent(factor.exponent, own, "laws")
            part.check_support(factor.support, "laws")
            part.check_weight(factor.weight, "laws")
        elif len(own) == 1:
            _check_line(part, part.W.ones(1), part.W.zeros(1), sympy.S.One, factor.notation)
        elif factor.notation[0] == "Dirichlet(":
            _check_dirichlet(part, factor.notation)
        else:
            _check_normal(part, factor.notation)


def marginals_across(prior: ProvedPrior, marginals: Iterable[NamedMarginal]) -> Iterator[NamedMarginal]:
    """Those that are constant on the solution set. Each of the others is proved as it is passed."""
    for named in marginals:
        is_constant = (prior.W.like(direction(named.w, prior.W.field, "laws")[0]).T @ prior.W).is_zero()
        require((named.scale == 1) != is_constant, "laws", f"The scale of wᵀx for w = {named.w} is not {named.scale}.")
        if is_constant:
            yield named
        else:
            _check_marginal(prior, named)


def _check_marginal(prior: ProvedPrior, named: NamedMarginal) -> None:
    """The summands are the Normal parts together, and then each other part in turn. The first holds the constant."""
    entries, length = direction(named.w, prior.W.field, "laws")
    row, shift = (prior.W.like(entries).T @ M for M in (prior.W, prior.origin))
    groups = [own for own in _groups(prior) if not row[:, own].is_zero()] if named.summands else []
    normal = [own for own in groups if _is_normal(_part(prior, own))]
    groups = [list(chain(*normal))] * bool(normal) + [own for own in groups if own not in normal]
    require(len(groups) == len(named.summands), "laws", f"wᵀx for w = {named.w} has another number of parts.")
    for k, (own, notation) in enumerate(zip(groups, named.summands, strict=True)):
        _check_line(_part(prior, own), row[:, own], shift.zeros(1) if k else shift, length, notation)


def _groups(prior: ProvedPrior) -> list[list[int]]:
    held = np.reshape(
        [[term.has(u) for u in prior.u] for term in prior.curved], (len(prior.curved), len(prior.u))
    ).astype(bool)
    links = np.vstack([held, *(M.pattern[:, :-1] for M in (prior.bounds, prior.forms, prior.kinks))])
    return sorted(group.tolist() for group in joined_groups(links, prior.Q.pattern))


def _part(prior: ProvedPrior, own: list[int]) -> ProvedPrior:
    u, columns = tuple(prior.u[i] for i in own), [*own, len(prior.u)]
    bounds, forms, kinks = (M.pattern[:, own].any(axis=1) for M in (prior.bounds, prior.forms, prior.kinks))
    return replace(
        prior,
        u=u,
        bounds=prior.bounds[bounds, columns],
        forms=prior.forms[forms, columns],
        powers=prior.powers[forms],
        kinks=prior.kinks[kinks, columns],
        Q=prior.Q[own, own],
        slope=prior.slope[own],
        curved=tuple(term for term in prior.curved if term.has(*u)),
    )


def _is_normal(part: ProvedPrior) -> bool:
    return not (part.curved or part.bounds.height or part.forms.height or part.kinks.height)


def _require(holds: object, notation: Notation) -> None:
    require(holds, "laws", f"{written(notation)} is not the law that the prior has on the solution set.")


def _equal(field: Field, first: sympy.Expr, second: sympy.Expr, size: sympy.Expr | int = 0) -> bool:
    number = Scalars.beside(field)
    *terms, bound = in_field([first, -second, sympy.S(size)], number.field, "laws")
    return number.cancel(terms, bound)


def _check_normal(part: ProvedPrior, notation: Notation) -> None:
    kernel, Q = one_kernel(notation), part.Q
    _require(_is_normal(part) and kernel and not kernel.side and kernel.kink == 0 and kernel.variance, notation)
    assert kernel is not None
    claimed = sympy.Matrix.hstack(kernel.centre, kernel.variance)
    true = Q.divide(beside(-part.slope, Q.identity(Q.height))).to_sympy()
    _require(claimed.shape == true.shape and all(map(partial(_equal, Q.field), claimed, true)), notation)


def _check_dirichlet(part: ProvedPrior, notation: Notation) -> None:
    values = [value for value in notation if not isinstance(value, str)]
    shapes, shares = values[: len(values) // 2], values[len(values) // 2 :]
    rows = part.check_support(shares, "laws")
    is_simplex = (
        rows.rank == rows.height == rows.width
        and (rows.T @ rows.ones(rows.height) - rows.identity(rows.width)[:, -1:]).is_zero()
    )
    _require(is_simplex and _is_flat(part), notation)
    part.check_weight(tuple((share, shape - 1) for share, shape in zip(shares, shapes, strict=True)), "laws")


def _is_flat(part: ProvedPrior) -> bool:
    return not (part.curved or part.kinks.height) and part.Q.is_zero() and part.slope.is_zero()


def _check_line(part: ProvedPrior, row: Matrix, shift: Matrix, length: sympy.Expr, notation: Notation) -> None:
    true, claimed, field = _true_line(part, row, shift), _claimed_line(notation), row.field
    _require(true and claimed, notation)
    assert true is not None and claimed is not None
    size = 0 if field.exact else sum(abs(point) for point, _ in true.ends + true.kinks)
    for mine, theirs, power in (
        (true.ends, claimed.ends, 0),
        (true.powers, claimed.powers, 0),
        (true.kinks, claimed.kinks, -1),
    ):
        marks = [(point * length, value * length**power) for point, value in mine] + [
            (p, -value) for p, value in theirs
        ]
        for point, _ in marks:
            there = [value for other, value in marks if _equal(field, point, other, size * length)]
            _require(_equal(field, there[0], -sum(there[1:], sympy.S.Zero), int(not power)), notation)
    _require(_equal(field, true.curvature / length**2, claimed.curvature), notation)
    pull = (
        0
        if field.exact
        else (true.curvature * size + sympy.sqrt(true.curvature) + sum(rate for _, rate in true.kinks)) / length
    )
    _require(_equal(field, true.slope / length, claimed.slope, pull), notation)


def _true_line(part: ProvedPrior, row: Matrix, shift: Matrix) -> Line | None:
    """The density of t = row @ u + shift."""
    if _is_normal(part):
        weights = part.Q.divide(row.T)
        curvature = row.ones(1) / (row @ weights)
        return Line([], [], [], *stack(curvature, (weights.T @ part.slope - shift) * curvature).to_sympy())
    if len(part.u) > 1:
        return _between_faces(part, beside(row, shift))

    def marks(rows: Matrix, sizes: Iterable[sympy.Expr]) -> Marks:
        return list(zip((shift - rows[:, 1:] / rows[:, :1] * row).to_sympy(), sizes, strict=True))

    sides, rates = (part.bounds[:, :1] / row).signs()[:, 0].tolist(), part.kinks[:, :1] / row
    curvature = part.Q / (row * row)
    return (
        None
        if part.curved
        else Line(
            marks(part.bounds, map(sympy.Integer, sides)),
            marks(part.forms, part.powers.to_sympy()),
            marks(part.kinks, (rates * Matrix.of(row.field, rates.signs())).to_sympy()),
            *stack(curvature, part.slope / row - curvature * shift).to_sympy(),
        )
    )


def _between_faces(part: ProvedPrior, form: Matrix) -> Line | None:
    """On a simplex with a Dirichlet law, for a form that takes two values at the corners."""
    if not (_is_flat(part) and part.bounds.rank == part.bounds.height == part.bounds.width):
        return None
    corners = part.bounds.inverse()
    heights = part.forms @ corners
    values = (form @ corners / corners[-1:]).T
    low, high = values.least(), (-values).least()
    if len(low) + len(high) < values.height or (heights.pattern.sum(axis=1) > 1).any():
        return None
    ends, powers = (values.to_sympy()[int(own[0])] for own in (low, high)), []
    for own in (high, low):
        powers.append(len(own) - 1 + sum(part.powers[heights.pattern[:, own].any(axis=1)].to_sympy(), sympy.S.Zero))
    points = list(ends)
    return Line(
        list(zip(points, (sympy.S.One, -sympy.S.One), strict=True)),
        list(zip(points, powers, strict=True)),
        [],
        sympy.S.Zero,
        sympy.S.Zero,
    )


def _claimed_line(notation: Notation) -> Line | None:
    """Beyond the catalogue, a law may have a constant added to it, or be cut to an interval."""
    one, zero = sympy.S.One, sympy.S.Zero
    interval: Notation = ()
    if not isinstance(shift := notation[0], str):
        notation = (str(notation[1]).removeprefix(" + ").replace(" − ", "−", 1), *notation[2:])
    shift = zero if isinstance(shift, str) else shift
    if notation[-5:-4] == (" on [",):
        notation, interval = notation[:-5], (notation[-4], notation[-2])
    if notation[0] == "Uniform(":
        notation, interval = ("Beta(", one, ", ", one, ")"), (notation[1], notation[3])
    if notation[0] == "Beta(":
        low, high = interval or (zero, one)
        return Line([(low, one), (high, -one)], [(low, notation[1] - one), (high, notation[3] - one)], [], zero, zero)
    if (kernel := one_kernel(notation)) is None:
        return None
    curvature = zero if kernel.variance is None else 1 / kernel.variance
    ends = list(zip(interval, (one, -one), strict=False)) or [(shift, sympy.S(kernel.side))] * bool(kernel.side)
    slope = kernel.rate - curvature * (kernel.centre + shift)
    return Line(ends, [(shift, kernel.shape - one)], [(shift, sympy.S(kernel.kink))], curvature, slope)
