"""Four matrices, indexed by block and built on demand."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy

from bvmsym.theory.blocks import Block


class Blocks(Sequence[sympy.ImmutableMatrix]):
    def __init__(self, build: Callable[[Block], sympy.ImmutableMatrix]) -> None:
        self._build = build
        self._built: dict[Block, sympy.ImmutableMatrix] = {}

    def __len__(self) -> int:
        return len(Block)

    def __getitem__(self, k: Any) -> Any:
        if isinstance(k, slice):
            return tuple(self)[k]
        k = tuple(Block)[k]
        if k not in self._built:
            self._built[k] = self._build(k)
        return self._built[k]

    def __reduce__(self) -> tuple[Any, ...]:
        return Blocks, (tuple(self).__getitem__,)

    def __repr__(self) -> str:
        return repr(tuple(self))
