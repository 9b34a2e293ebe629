"""From exact data to a point that fits them best, which then stands in for x_true."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import sympy
from flint import fmpq

from bvmsym.algebra.cones.cone import Cone, follows_from
from bvmsym.algebra.fields.approximate import Approximate
from bvmsym.algebra.fields.field import Field, OutsideFieldError
from bvmsym.algebra.fields.floats import Floats
from bvmsym.algebra.fields.rationals import simplest
from bvmsym.algebra.matrix import Matrix, affine, stack
from bvmsym.algebra.programmes.optimise import minimise, optimum_of
from bvmsym.algebra.programmes.programme import Optimum, Programme
from bvmsym.arrays import Array, Mask
from bvmsym.errors import InputError, NoSolutionError, OutsideDomainError, PrecisionError
from bvmsym.formulas.terms import derivative, evaluate
from bvmsym.inputs.phrases import direction_of, vector_text
from bvmsym.model.in_field import ModelInField
from bvmsym.model.misfit import Misfit, check_data, curved_rows, losses
from bvmsym.model.noise.links import eta, link_of, mu
from bvmsym.model.noise.noise import y
from bvmsym.model.truth import Truth
from bvmsym.theory.best_fit.newton import Fit, newton_fit, quadratic_fit

GUESSING = Approximate(20, 48)
SIMPLE = 44  # bits, past which a fraction near a predictor is mere chance
SEARCHING, FLOAT_DIGITS = Floats(1e-13, strict=False), 14


class NoExactFitError(OutsideFieldError):
    """The search found no short form, and a wider exact field would find none."""


def best_fit(read: Callable[[Field], tuple[ModelInField, Matrix]], field: Field) -> Truth:
    """`read` gives the model and the data. An exact field raises `OutsideFieldError` unless a fit is proved in it."""
    model, data = read(field)
    check_data(model, data)
    if (predictor := _predictor_for(model, data)) is not None:
        rows, levels = stack(model.A, model.E), stack(predictor - model.offset, model.e)
        if (found := _cheapest(rows.zeros(rows.width), rows, levels, model)) is not None:
            return Truth(model, found.x, is_given=False)
        if has_quadratic_loss(model):
            return _at(Misfit(model, optimum_of(least_squares(model, data)).x, False, data=data))
    _check_attained(model, data)
    if not field.exact:
        # In floats the search takes no decisions of its own, and only its result is judged.
        fit = newton_fit(*read(SEARCHING), FLOAT_DIGITS) if field.rounds else newton_fit(model, data, field.working)
        _check_clear(model, fit, field.tolerance if field.rounds else fmpq(1, 10 ** (field.working // 2)))
        x, slope, grad_f = (data.like(M.entries) for M in (fit.x, fit.slope, fit.grad_f))
        return _at(Misfit(model, x, False, data=data, found=(slope, grad_f)))
    rough = read(GUESSING)
    for x in _guesses(model, data, rough[0], newton_fit(*rough, GUESSING.working)):
        with suppress(OutsideDomainError, ZeroDivisionError):
            truth = _at(Misfit(model, x, False, data=data))
            if follows_from(stack(model.C[truth.active], model.E, -model.E), truth.grad_f.T).all():
                return truth
    raise NoExactFitError("the best fit")


def _cheapest(cost: Matrix, rows: Matrix, levels: Matrix, model: ModelInField) -> Optimum | None:
    """Among the points of the domain that solve some equations, which may be far more than the unknowns."""
    own = rows.enough_rows
    found = minimise(Programme(None, cost, rows[own], levels[own], model.C, model.d), may_give_up=True)
    if found is None or len(own) == rows.height:
        return found
    parts = np.split(np.arange(rows.height), [2 * len(own) + 1])  # a misfit nearly always shows in the first few
    return found if all((rows[part] @ found.x - levels[part]).is_zero() for part in parts) else None


def same_fit(model: ModelInField, data: Matrix, known: Truth, x_star: Matrix, pressed: Mask) -> Truth:
    """The fit as formulas in the symbols, from the constraints that hold the known one. Any freedom stays at x*."""
    check_data(model, data)
    near, x = Matrix.of(model.field, list(x_star.to_sympy())), None
    if known.is_fitted and (predictor := _predictor_for(model, data)) is not None:
        x = stack(model.A, model.E).solve(stack(predictor - model.offset, model.e), near)
    elif has_quadratic_loss(model):
        programme = least_squares(model, data)
        found = programme.stationary(pressed, Optimum(near, near.zeros(model.E.height), near.zeros(model.C.height)))
        x = None if found is None else found.x
    elif known.model.field.exact:
        x = _determined(model, data, ~known.Z & known.curved, pressed, near)
    if x is None:
        raise InputError("The best fit to y_exact has no formula in the symbols here.\nPut numbers in their place.")
    with model.field.unrecorded():  # x* will stand in for this point, and only x* need stay in the domain
        truth = Truth(model, x, False) if known.is_fitted else Misfit(model, x, False, data=data)
    if not known.is_fitted:
        C = model.C[pressed]
        optimum_of(
            Programme(None, truth.grad_f, model.E, C.zeros(model.E.height), C, C.zeros(C.height))
        ).zeta.record_signs()
    return truth


def _predictor_for(model: ModelInField, data: Matrix) -> Matrix | None:
    """The one whose mean is the data. None where there is none, or where only a search can tell."""
    if model.noise.mean == eta:
        return data
    if not model.field.exact or (link := link_of(model.noise.mean, model.noise.predictors)) is None:
        return None
    values = [link.xreplace({mu: value}) for value in data.to_sympy()]
    point = dict(model.field.witness)
    return Matrix.of(model.field, values) if all(value.xreplace(point).is_real for value in values) else None


def _at(truth: Misfit) -> Truth:
    """The data may turn out to be the model's own mean."""
    model, data = truth.model, truth.data
    means = evaluate(model.noise.mean, {eta: truth.predictor.entries[:, 0]}, model.field, data.height)
    pairs = zip((data.like(means) - data).entries, data.entries, strict=True)
    is_fitted = all(model.field.negligible(*pair) for pair in pairs)
    return Truth(model, truth.x_true, is_given=False) if is_fitted else truth


def has_quadratic_loss(model: ModelInField) -> bool:
    return model.noise.mean == eta and not derivative(model.noise.loss, eta, eta).has(eta, y)


def least_squares(model: ModelInField, data: Matrix) -> Programme:
    H = evaluate(derivative(model.noise.loss, eta, eta), model.row_constants, model.field, data.height)
    return quadratic_fit(model, model.whitened(data), data.zeros(data.height), data.like(H))


def _check_attained(model: ModelInField, data: Matrix) -> None:
    """A datum at an end of its range is fitted ever better as the predictor runs off, unless a bound stops it."""
    noise, A, towards = model.noise, model.design, np.zeros(data.height, dtype=int)
    for end, _, rows in losses(model, data):
        if end is not None and not any(bound.mean == end for bound in noise.bounds):
            towards[rows] = next((side for side in (-1, 1) if sympy.limit(noise.mean, eta, side * sympy.oo) == end), 0)
    running = A[towards != 0] * Matrix.of(A.field, towards[towards != 0].tolist())
    cone = Cone(stack(model.C, running), stack(A[towards == 0], model.E))
    if running.height and not cone.vanishing[model.C.height :].all():
        ray = cone.ray(rising=running.ones(running.height).T @ running)
        assert ray is not None
        direction = direction_of(ray)
        raise NoSolutionError(
            f"No point fits y_exact best: the fit improves for ever along {vector_text(direction)}.\n"
            "Bound the domain, or move the data off the end of their range.",
            direction,
        )


def _check_clear(model: ModelInField, fit: Fit, blur: float | fmpq) -> None:
    """A fit that is not exact must stand clear of each tie, by that share of its terms."""
    C, A, x, offset, zeta = (np.abs(M.floats) for M in (model.C, model.A, fit.x, model.offset, fit.zeta))
    # An unknown is no surer than the surest row that holds it, however small it is itself.
    sure = np.divide(A @ x + offset + _give(model, fit)[:, None], A, out=np.full(A.shape, np.inf), where=A > 0).min(
        axis=0
    )
    slack = affine(fit.x.like(model.C.entries), fit.x, -fit.x.like(model.d.entries))
    touches = slack.pattern[:, 0] & (slack.floats[:, 0] <= float(blur) * C @ np.where(sure < np.inf, sure, x[:, 0]))
    pull = (C * zeta <= float(blur) * fit.size.floats.T).all(axis=1) & fit.zeta.pattern[:, 0]
    for row in np.flatnonzero(pull | touches):
        raise PrecisionError(
            f"The best fit to y_exact has no exact form here, and there is a tie in whether it presses on "
            f"{model.slack(row)} ≥ 0.\nMove the data off the tie, or give x_true."
        )


def _give(model: ModelInField, fit: Fit) -> Array:
    """Under a link, a predictor of zero is no surer than any other. With none, the predictor has the datum's size."""
    return fit.give * (model.noise.mean != eta)


def _guesses(model: ModelInField, data: Matrix, rough: ModelInField, fit: Fit) -> Iterator[Matrix]:
    """Exact points near a numerical fit: one whose curved rows have simple predictors, and one that constraints fix."""
    x, curved, blur = fit.x, curved_rows(model, data), fmpq(1, 10 ** (2 * GUESSING.working // 3))
    predictor, slack = affine(rough.A, x, rough.offset).entries[:, 0], rough.C @ x - rough.d
    tiny = blur * max(
        np.abs(predictor).max(), np.abs(rough.offset.entries).max(), fmpq(*_give(model, fit).max().as_integer_ratio())
    )
    simple = [simplest(abs(value) - tiny, abs(value) + tiny) * (1 if value > 0 else -1) for value in predictor[curved]]
    rows, levels = (
        stack(model.A[curved], model.E),
        stack(Matrix.of(model.field, simple) - model.offset[curved], model.e),
    )
    linear = model.field.zeros(data.height)
    for _, loss, own in losses(model, data):
        linear[own] = 0 if curved[own[0]] else evaluate(derivative(loss, eta), {}, model.field, len(own))
    is_short = max(value.height_bits() for value in [fmpq(0), *simple]) < SIMPLE
    if is_short and (found := _cheapest(model.A.T @ data.like(linear), rows, levels, model)):
        yield found.x
    is_fitted = np.abs(predictor - Matrix.of(GUESSING, list(data.to_sympy())).entries[:, 0]) <= tiny
    if (
        point := _determined(model, data, is_fitted & curved, ~slack.nonzero_rows(), model.A.like(x.entries))
    ) is not None:
        yield point


def _determined(model: ModelInField, data: Matrix, fitted: Mask, active: Mask, near: Matrix) -> Matrix | None:
    """The point, where the rows that are fitted exactly and the active constraints fix every curved row."""
    fitted = fitted & (model.noise.mean == eta)
    rows = stack(model.A[fitted], model.E, model.C[active])
    if stack(rows, model.A[curved_rows(model, data)]).rank > rows.rank:
        return None
    return rows.solve(stack((data - model.offset)[fitted], model.e, model.d[active]), near)
