"""The part of a model that some data bear on: its rows, their exposures, and the unknowns that they see."""

from typing import Any

import numpy as np
import sympy

from bvmsym.arrays import Array, Mask
from bvmsym.errors import InputError, ShapeError
from bvmsym.inputs.containers import size_text
from bvmsym.inputs.table import Table
from bvmsym.model.domains import Domain, Orthant, Polyhedron, Reals
from bvmsym.model.model import Model
from bvmsym.model.noise.links import eta
from bvmsym.model.priors.prior import FlatPrior, Prior, ProductPrior
from bvmsym.model.priors.quadratic import GaussianPrior
from bvmsym.model.priors.weights import GammaPrior


def by_row(model: Model, name: str, values: Any, shape: tuple[int, ...] = ()) -> Any:
    """An entry for each row of A. A table is read row by row, and spreads over data of that `shape` as in NumPy."""
    if hasattr(values, "tocsr") or isinstance(values, sympy.MatrixBase):
        values = values.toarray() if hasattr(values, "toarray") else values.tolist()
    try:
        array = np.asarray(np.ma.getdata(values)) if hasattr(values, "__array__") else np.array(values, dtype=object)
        if len(shape) > 1 and (array.ndim > 1 or array.size != model.n):
            array = np.broadcast_to(array, shape)
    except ValueError:
        wanted = f"the data's {size_text(shape)}" if shape else "one table"
        raise ShapeError(f"{name} does not fit {wanted}.") from None
    if array.size != model.n:
        raise ShapeError(f"{name} has {size_text((array.size,))}, but needs {model.n}: one for each row of A.")
    return array.ravel()


def left_out(model: Model, data: Any, mask: Any) -> Mask:
    """By the mask, by the data's own, or by an infinite variance."""
    rows = np.isin(np.arange(model.n), model.noise.ignored)
    if np.ma.is_masked(data):
        rows |= by_row(model, "The data's mask", np.ma.getmaskarray(data))
    if mask is not None:
        flags = by_row(model, "leave_out", mask, np.shape(data))
        if not all(isinstance(flag, bool | np.bool_) for flag in flags):
            raise InputError("leave_out must hold True for each row to leave out, and False for each other.")
        rows |= flags.astype(bool)
    if rows.all():
        raise InputError("Every row is left out, so there are no data.")
    if rows.any() and model.noise.sums_to_one:
        raise InputError("Multinomial rows cannot be left out, since their means sum to 1. Merge them into one.")
    return rows


def with_rows(model: Model, kept: Mask) -> Model:
    if kept.all():
        return model
    noise = model.noise
    if noise.tables:
        own = {table.name: _part(table, kept) for table in noise.tables}
        noise = type(noise)(**{key: value for key, value in noise.arguments.items() if value is not None} | own)
    return _changed(model, A=model.tables["A"].given[kept], offset=model.tables["offset"].given[kept], noise=noise)


def with_exposures(model: Model, exposures: Array) -> Model:
    """The model whose means are the expected counts."""
    A, offset = model.tables["A"], model.tables["offset"]
    if model.noise.mean == eta:
        return _changed(model, A=Table("A", A.floats, 2).times_rows(exposures), offset=offset.floats * exposures)
    if model.noise.mean == sympy.exp(eta):
        return _changed(model, offset=offset.floats + np.log(exposures))
    raise InputError("An exposure for each row needs the identity link or the log link.")


def without_unseen(model: Model) -> Model:
    """The other unknowns' posterior is as it was, since nothing may tie them to those that go."""
    kept = np.isin(np.arange(model.p), model.tables["A"].filled()[1])
    if kept.all():
        return model
    if not kept.any():
        raise InputError("No row sees any unknown.")
    names = [symbol.name for symbol, is_kept in zip(model.x, kept, strict=True) if is_kept]
    parts = {"prior": _prior_of(model.prior, kept), "domain": _domain_of(model, kept)}
    return _changed(model, A=model.tables["A"].given[:, kept], names=names, **parts)


def _prior_of(prior: Prior, kept: Mask) -> Prior:
    if isinstance(prior, ProductPrior):
        return ProductPrior(*(_prior_of(factor, kept) for factor in prior.factors))
    ties = (table.filled() for table in prior.tables if len(table.shape) == 2)
    if type(prior) not in (FlatPrior, GaussianPrior, GammaPrior) or any((kept[i] != kept[j]).any() for i, j, _ in ties):
        raise InputError("drop_unseen needs a flat, Gamma or Gaussian prior that ties no unseen unknown to a seen one.")
    return type(prior)(**{key: _part(value, kept) for key, value in prior.arguments.items() if value is not None})


def _domain_of(model: Model, kept: Mask) -> Domain:
    if isinstance(model.domain, Orthant | Reals):
        return model.domain
    given: dict[str, Any] = {}
    for left, right in (pair for pair in ("Cd", "Ee") if pair[0] in model.tables):
        rows, columns, _ = model.tables[left].filled()
        if (own := np.unique(rows[kept[columns]])).size:
            given |= {left: model.tables[left].given[own][:, kept], right: model.tables[right].given[own]}
        if np.isin(rows[~kept[columns]], own).any():
            raise InputError("The domain ties an unseen unknown to a seen one, so drop_unseen cannot leave it out.")
    return Polyhedron(**given)


def _part(values: Any, kept: Mask) -> Any:
    """Along each axis. A lone value stands for all."""
    given = values.given if isinstance(values, Table) else np.array(values, dtype=object)
    return given if given.shape == (1,) else given[kept] if given.ndim == 1 else given[kept][:, kept]


def _changed(model: Model, **parts: Any) -> Model:
    own = {"A": model.tables["A"], "offset": model.tables["offset"], "names": [symbol.name for symbol in model.x]}
    return Model(**{**own, "noise": model.noise, "prior": model.prior, "domain": model.domain, **parts})
