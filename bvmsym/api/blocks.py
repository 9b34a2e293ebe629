"""Four matrices, indexed by block and built on demand."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy


class Blocks(Sequence[sympy.ImmutableMatrix]):
    def __init__(self, build: Callable[[int], sympy.ImmutableMatrix]) -> None:
        self._build = build
        self._built: dict[int, sympy.ImmutableMatrix] = {}

    def __len__(self) -> int:
        return 4

    def __getitem__(self, k: Any) -> Any:
        if isinstance(k, slice):
            return tuple(self)[k]
        k = range(4)[k]
        if k not in self._built:
            self._built[k] = self._build(k)
        return self._built[k]

    def __reduce__(self) -> tuple[Any, ...]:
        return Blocks, (tuple(self).__getitem__,)

    def __repr__(self) -> str:
        return repr(tuple(self))
