"""A base for objects whose attributes are set once."""

import copy
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any


class Frozen:
    arguments: Mapping[str, Any] = MappingProxyType({})
    """For a part of a model, what it was made from: tables, text and plain numbers."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__:
            raise AttributeError(f"A {type(self).__name__} cannot be changed. Make a new one with another {name}.")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")


def with_values(part: Any, values: Any) -> Any:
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
