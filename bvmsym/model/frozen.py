"""A base for objects whose attributes are set once."""

from typing import Any


class Frozen:
    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__:
            raise AttributeError(f"A {type(self).__name__} cannot be changed. Make a new one with another {name}.")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")
