"""The limit is a density: its cone has an interior, and its exponent grows along each ray."""

from contextlib import nullcontext, suppress

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix, diagonal, stack
from bvmsym.theory.certificate.arithmetic import require
from bvmsym.theory.certificate.closed_forms import ClosedForms
from bvmsym.theory.certificate.rescaled import Constraints, Exponent


def is_solid(rows: Matrix) -> bool:
    """Programmes are slow in closed forms, so a point inside is first sought for rational rows nearby."""
    if isinstance(rows.field, ClosedForms) and rows.height:
        with suppress(OverflowError):
            nearby = Matrix(RATIONALS, rows.field.to_rationals(rows.entries))
            if ((rows @ rows.like(Cone(nearby).inner_point().entries)).signs() > 0).all():
                return True
    return not Cone(rows).vanishing.any()


def check_proper(exponent: Exponent, cone: Constraints, data: Matrix, prior: Matrix) -> None:
    """φ must grow along each ray of the cone: by its curvature, or else by a slope that neither c nor ξ can undo.

    They act in block 0 alone. Where each ray of that block is curved, growth at the symbols' point lasts around it.
    `data` and `prior` vanish on the directions of blocks 0 and 1 that have no curvature.
    """
    field, q0 = data.field, data.width
    with field.unrecorded():
        is_curved = not Cone(cone.fixed[~cone.at_one.pattern[:, q0:].any(axis=1), :q0], data).dimension
        # A block that is curved throughout is zero on a flat ray. Saying so spares the programmes its entries.
        curvature = diagonal(
            data.identity(q0) if is_curved else data,
            prior.identity(prior.width) if prior.rank == prior.width else prior,
            data.zeros(0, exponent.half.width - q0 - prior.width),
        )
    for rows in (cone.fixed, cone.at_one) if cone.moving.pattern.any() else (cone.fixed,):
        with field.unrecorded() if is_curved else nullcontext():
            flat = Cone(rows, curvature)
            drifts = not (is_curved or (stack(exponent.pull.T, exponent.loading) @ flat.span).is_zero())
            grows = not drifts and not _not_rising(flat, exponent.slope).dimension
        require(grows, "properness", "The exponent does not grow along some ray of the cone.")


def _not_rising(cone: Cone, slope: Matrix) -> Cone:
    """The part of the cone on which slope·u ≤ 0. It is a face where the slope is a positive sum of constraints."""
    weights = cone.rows.T.solve(slope)
    if weights is not None and weights.nonnegative().all():
        return Cone(cone.rows, stack(cone.cuts, cone.rows[weights.nonzero_rows()]))
    return Cone(stack(cone.rows, -slope.T), cone.cuts)
