"""A model as plain data: the form that problem files, JSON results and generated code all share."""

import difflib
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy
from flint import fmpq

from bvmsym.errors import InputError
from bvmsym.inputs.parser import quoted
from bvmsym.inputs.table import Table, to_sympy
from bvmsym.model import domains
from bvmsym.model.model import Model
from bvmsym.model.noise import families
from bvmsym.model.noise.noise import Noise
from bvmsym.model.priors import markov, weights
from bvmsym.model.priors.expression import ExpressionPrior
from bvmsym.model.priors.kinks import LaplacePrior, TotalVariationPrior
from bvmsym.model.priors.prior import FlatPrior, Prior, ProductPrior
from bvmsym.model.priors.quadratic import GaussianPrior, QuadraticPrior

KINDS: dict[str, dict[str, type]] = {
    "noise": {
        **families.FAMILIES,
        "exponential-family": families.ExponentialFamily,
        "subbotin": families.SubbotinNoise,
    },
    "prior": {
        "gaussian": GaussianPrior,
        "quadratic": QuadraticPrior,
        "log-cosh": markov.LogCoshPrior,
        "markov": markov.GaussianMarkovPrior,
        "laplace": LaplacePrior,
        "total-variation": TotalVariationPrior,
        "flat": FlatPrior,
        "gamma": weights.GammaPrior,
        "beta": weights.BetaPrior,
        "dirichlet": weights.DirichletPrior,
        "boundary-weight": weights.BoundaryWeight,
    },
    "domain": {
        "orthant": domains.Orthant,
        "polyhedron": domains.Polyhedron,
        "simplex": domains.Simplex,
        "box": domains.Box,
        "monotone": domains.Monotone,
        "reals": domains.Reals,
    },
}
TELLTALE = {
    "variances": "gaussian",
    "trials": "binomial",
    "D": "laplace",
    "x0": "gaussian",
    "P": "quadratic",
    "delta": "log-cosh",
    "C": "polyhedron",
    "E": "polyhedron",
    "lower": "box",
    "upper": "box",
}
"""Keys that leave no doubt of a part's kind."""
MODEL_KEYS = ("A", "noise", "prior", "offset", "domain", "names")


def describe(model: Model) -> dict[str, Any]:
    """Whole numbers stay numbers, and every other value becomes exact text. Defaults are left out."""
    description = {"A": plain(model.tables["A"])}
    defaults = ("flat", None if model.prior.domain else "orthant")
    description |= {name: part for name in KINDS if (part := _described(name, getattr(model, name))) not in defaults}
    if model.tables["offset"].filled()[-1].size:
        description["offset"] = plain(model.tables["offset"])
    if any(symbol.name != f"x{i + 1}" for i, symbol in enumerate(model.x)):
        description["names"] = [symbol.name for symbol in model.x]
    return description


def _described(name: str, part: Noise | Prior | domains.Domain) -> Any:
    """A product of priors is a list."""
    if isinstance(part, ProductPrior):
        return [_described(name, factor) for factor in part.factors]
    given = {key: plain(value) for key, value in part.arguments.items() if value is not None}
    if isinstance(part, ExpressionPrior):
        return given["g"]
    for kind in (kind for kind, made_by in KINDS[name].items() if type(part) is made_by):
        return {"kind": kind, **given} if given else kind
    raise InputError(f"A {type(part).__name__} cannot be stored, as it is not one of the library's own kinds.")


def prior_factors(prior: Any) -> list[Any]:
    """Of a described prior, which may be a product."""
    return prior if isinstance(prior, list) else [prior]


def plain(value: Any) -> Any:
    if isinstance(value, Table):
        return plain(value.exact[0] if value.name == "delta" else value.exact)
    if isinstance(value, sympy.MatrixBase):
        return plain(list(value) if value.cols == 1 else value.tolist())
    if isinstance(value, np.ndarray | list | tuple):
        return [plain(item) for item in (value.tolist() if isinstance(value, np.ndarray) else value)]
    if isinstance(value, fmpq | sympy.Expr):
        return int(exact) if (exact := to_sympy(value)).is_Integer and abs(exact) < 2**53 else _Typed().doprint(exact)
    return value


class _Typed(sympy.StrPrinter):
    """As the parser reads it, in which E is a plain symbol."""

    def _print_Exp1(self, _: sympy.Expr) -> str:
        return "exp(1)"

    def _print_Rational(self, value: sympy.Rational) -> str:
        return str(fmpq(value.p, value.q))  # Python's own conversion refuses long integers

    _print_Integer = _print_Rational


def build(description: Mapping[str, Any]) -> Model:
    for key in ("A", "noise"):
        if key not in description:
            raise InputError(f"The problem has no {key}.")
    given = {key: description[key] for key in MODEL_KEYS if key in description}
    return Model(**given | {name: _part(name, given[name]) for name in KINDS if name in given})


def _part(name: str, given: object) -> Any:
    if name == "prior" and isinstance(given, list) and given:
        return ProductPrior(*(_part(name, factor) for factor in given))
    if isinstance(given, str):
        if name == "prior" and given.strip().lower() not in KINDS[name]:
            return given
        given = {"kind": given}
    if not isinstance(given, Mapping):
        raise InputError(f"The {name} must be a name or a table, and is {quoted(str(given))}.")
    arguments = {key: value for key, value in given.items() if key != "kind"}
    if name == "prior" and arguments.keys() == {"g"}:
        return arguments["g"]
    kind = str(given.get("kind", next((TELLTALE[key] for key in TELLTALE if key in arguments), ""))).strip().lower()
    if kind not in KINDS[name]:
        raise InputError(f"The {name}'s kind is {quoted(kind)}, but must be one of {', '.join(KINDS[name])}.")
    known = inspect.signature(KINDS[name][kind]).parameters
    check_keys(arguments, list(known), f"a {kind} {name}")
    for key in (
        key for key, parameter in known.items() if parameter.default is parameter.empty and key not in arguments
    ):
        raise InputError(f"A {kind} {name} needs {key}.")
    return KINDS[name][kind](**arguments)


def check_keys(given: Mapping[str, Any], known: list[str], where: str) -> None:
    for key in (key for key in given if key not in known):
        close = [name for name in known if name.lower() == key.lower()] or difflib.get_close_matches(key, known, 1)
        hint = f"Did you mean {close[0]}?" if close else f"It takes {', '.join(known) or 'nothing more'}."
        raise InputError(f"{quoted(key)} has no meaning in {where}. {hint}")


def as_python(description: Mapping[str, Any]) -> str:
    """The call that builds the model. A user's text appears only inside string literals."""

    def written(name: str, value: Any) -> str:
        if name == "prior" and isinstance(value, list):
            factors = [written(name, factor) for factor in value]
            return " * ".join(["bvm.FlatPrior()"] * all(isinstance(factor, str) for factor in value) + factors)
        if name not in KINDS or (isinstance(value, str) and (name == "noise" or value not in KINDS[name])):
            return repr(value)
        given = {"kind": value} if isinstance(value, str) else value
        arguments = ", ".join(f"{key}={item!r}" for key, item in given.items() if key != "kind")
        return f"bvm.{KINDS[name][given['kind']].__name__}({arguments})"

    lines = (f"    {name}={written(name, description[name])},\n" for name in MODEL_KEYS if name in description)
    return f"bvm.Model(\n{''.join(lines)})"
