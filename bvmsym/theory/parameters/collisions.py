"""Symbols of a problem that would be taken for the library's scales, or for the unknowns."""

import copy
from collections.abc import Iterable

import sympy

from bvmsym.errors import InputError
from bvmsym.inputs.table import Table
from bvmsym.model.model import Model
from bvmsym.symbols import OwnSymbol

ROLES = {"sigma": "the noise's", "σ": "the noise's", "gamma": "the prior's", "γ": "the prior's"}
PLACING = ("x_true", "y_exact", "offset", "C", "d", "E", "e")
"""What places the truth against the boundary. If that moves with σ or γ, the limit is of another kind."""
SIZING = ("A", "variances", "covariance", "trials", "xi")
"""What sizes the signal against the noise."""


def refuse_scales(name: str, values: Iterable[sympy.Expr]) -> None:
    """Refuse a symbol that reads as σ or γ in this part of a problem. Every symbol is held fixed in the limit."""
    for symbol in sorted({symbol for value in values for symbol in value.free_symbols}, key=str):
        role = ROLES.get(symbol.name)
        if role and (isinstance(symbol, OwnSymbol) or name in PLACING or (name in SIZING and role == ROLES["σ"])):
            raise InputError(
                f"{name} holds {symbol}, which reads as {role} scale. That scale tends to 0, and a problem that moves "
                f"with it has another limit, which is not derived here.\nIf {symbol} is a constant, give it another "
                "name. If it is the scale, put in its value and use bvm.posterior."
            )


def check_symbols(table: Table) -> None:
    refuse_scales(table.name, table.expressions)
    for symbol in sorted({symbol for value in table.expressions for symbol in value.free_symbols}, key=str):
        if isinstance(symbol, OwnSymbol):
            raise InputError(
                f"{table.name} holds the library's own {symbol}, which belongs to the limit, and not to a problem.\n"
                f'For a constant of that name, use sympy.Symbol("{symbol}").'
            )


def with_distinct_unknowns(model: Model, x_true: Table) -> Model:
    """The model, in which an unknown that shares its name with a parameter is a different symbol from it."""
    tables = (x_true, *model.tables.values())
    taken = {symbol.name for table in tables for value in table.expressions for symbol in value.free_symbols}
    if not any(x.name in taken for x in model.x):
        return model
    other = copy.copy(model)
    other.__dict__["x"] = tuple(OwnSymbol(x.name) if x.name in taken else x for x in model.x)
    other.__dict__.pop("rational", None)
    return other
