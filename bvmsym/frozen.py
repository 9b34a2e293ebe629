"""Records whose attributes are set once, and whose parts are computed on first use."""

import copy
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, TypeVar

import sympy

Record = TypeVar("Record")


class Frozen:
    arguments: Mapping[str, Any] = MappingProxyType({})
    """For a part of a model, what it was made from: tables, text and plain numbers."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in self.__dict__:
            raise AttributeError(f"A {type(self).__name__} cannot be changed. Make a new one with another {name}.")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")


def work_out(record: object, *parts: str) -> None:
    """Compute parts that are otherwise left until first use, for the refusals and the decisions that come with them."""
    for part in parts:
        getattr(record, part)


def extended(kind: type[Record], record: object, **more: object) -> Record:
    """The record as an instance of a subclass, which adds what the layer above knows, such as how to show it."""
    other = object.__new__(kind)
    vars(other).update(vars(record), **more)
    return other


def without_cached(record: object) -> dict[str, object]:
    """What a pickle holds. Parts computed on first use may hold compiled code, so a copy computes them again."""
    kind = type(record)
    return {
        name: part for name, part in vars(record).items() if not isinstance(getattr(kind, name, 0), cached_property)
    }


def with_values(part: Any, values: Mapping[sympy.Symbol, sympy.Expr]) -> Any:
    """A copy of a model's part, with numbers in place of the symbols in its tables."""
    if isinstance(part, tuple):
        return tuple(with_values(item, values) for item in part)
    if isinstance(part, dict):
        return {key: with_values(item, values) for key, item in part.items()}
    if hasattr(part, "with_values"):
        return part.with_values(values)
    if not isinstance(part, Frozen):
        return part
    other = copy.copy(part)
    other.__dict__.update({name: with_values(value, values) for name, value in vars(part).items()})
    return other
