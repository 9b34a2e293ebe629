"""Quadratic forms: convexity, and orthogonality."""

import numpy as np

from bvmsym.algebra.fields.elimination import undecided
from bvmsym.algebra.fields.scaling import balanced
from bvmsym.algebra.matrix import Matrix, beside

ELIMINATE_UP_TO = 12  # rows, up to which elimination is quicker than a guess


def negative_direction(B: Matrix) -> Matrix | None:
    """A z with zᵀBz < 0, or None where the symmetric matrix B is positive semi-definite."""
    with B.field.unrecorded():
        if B.is_constant() and _dominant(B, strictly=False):
            return None
        if B.height > ELIMINATE_UP_TO and B.is_constant():
            # B is congruent to this principal part with zeros beside it.
            core = B.independent_rows()
            if _looks_definite(B[core, core]):
                return None
    basis, form = B.identity(B.height), B
    while form.height:
        with B.field.unrecorded():
            diagonal = form.field.signs(form.entries.diagonal())
        if not diagonal.any():
            signs = form.signs()
            if not signs.any():
                return None
            i, j = np.argwhere(signs)[0]
            return basis[:, [i]] - basis[:, [j]] if signs[i, j] > 0 else basis[:, [i]] + basis[:, [j]]
        k = int(diagonal.argmin() if diagonal.min() < 0 else diagonal.argmax())
        if form[[k], [k]].signs().item() < 0:
            return basis[:, [k]]
        rest = np.arange(form.height) != k
        shear = form[[k], rest] / form[[k], [k]]
        basis, form = basis[:, rest] - basis[:, [k]] @ shear, form[rest, rest] - form[rest, [k]] @ shear
    return None


def gram(columns: Matrix, weighted: Matrix) -> Matrix:
    """A quadratic form on the columns. In floats, one heavy row can hide what the others say."""
    field = columns.field
    if not field.rounds:
        return columns.T @ weighted
    with field.unrecorded():
        form = columns.T @ weighted
        if field.strict and (clear := clear_rank(form, 1e-11)) < form.height and clear < weighted.rank:
            raise undecided("the limit's curvature in one direction is lost beside that in another")
    return form


def clear_rank(form: Matrix, least: float) -> int:
    """In floats, how many eigenvalues of a semi-definite form exceed `least`, once its diagonal is scaled to 1."""
    seen = form.floats.diagonal() > 0
    units = form.floats.diagonal()[seen] ** -0.5
    return int((np.linalg.eigvalsh(units[:, None] * form.floats[np.ix_(seen, seen)] * units) > least).sum())


def residual(vectors: Matrix, span: Matrix, form: Matrix | None = None) -> Matrix:
    """The columns of `vectors`, less their projections on the columns of `span`, orthogonal under `form`."""
    if not (span.width and vectors.width):
        return vectors
    dual = span.T if form is None else (form @ span).T
    return vectors - span @ (dual @ span).divide(dual @ vectors)


def pseudo_inverse(rows: Matrix) -> Matrix:
    """For independent rows, the right inverse whose columns lie in their span."""
    if rows.field.rounds:
        return least_norm(rows, rows.identity(rows.height))
    return rows.inverse() if rows.height == rows.width else rows.T @ (rows @ rows.T).inverse()


def least_norm(M: Matrix, right: Matrix) -> Matrix:
    """In floats, the shortest solutions of M @ x = right, which are known to exist.

    The unknowns with the largest columns are solved for. The null space's basis is then steady in any units.
    """
    order = np.argsort(balanced(M.floats)[2], kind="stable")
    ordered = M[:, order]
    some = ordered.divide(right)
    with M.field.unrecorded():
        return residual(some, ordered.null_space)[np.argsort(order)]


def orthogonal(basis: Matrix) -> Matrix:
    """Gram-Schmidt without square roots: orthogonal columns, of which the first k span what the first k did."""
    if basis.width <= 1:
        return basis
    half = basis.width // 2
    first, rest = orthogonal(basis[:, :half]), basis[:, half:]
    if not basis.field.rounds:  # the given columns have the shorter fractions
        return beside(first, orthogonal(residual(rest, basis[:, :half])))
    # Normal equations would square the condition. A second pass removes what rounding left of the first.
    dual = first.T / ((first * first).T @ first.ones(first.height))
    for _ in range(2):
        rest = rest - first @ (dual @ rest)
    return beside(first, orthogonal(rest))


def _dominant(B: Matrix, strictly: bool) -> bool:
    """Whether each diagonal entry outweighs the rest of its row, so that no eigenvalue is negative."""
    sizes = B.like(np.where(B.signs() < 0, (-B).entries, B.entries))
    diagonal = B.like(B.entries.diagonal())
    return bool(((diagonal + diagonal - sizes @ B.ones(B.height)).signs() >= int(strictly)).all())


def _looks_definite(B: Matrix) -> bool:
    """Prove B definite, if floats can find a change of basis that makes it diagonally dominant."""
    try:
        units = 2.0 ** -(np.frexp(B.floats.diagonal())[1] // 2)
        values, vectors = np.linalg.eigh(units[:, None] * B.floats * units)
    except (OverflowError, np.linalg.LinAlgError):
        return False
    if not values[0] > 0:
        return False
    whitening = vectors * np.sqrt(values[-1] / values)
    change = B.from_floats(units[:, None] * np.rint(whitening * 2.0**50))
    return _dominant(change.T @ B @ change, strictly=True)
