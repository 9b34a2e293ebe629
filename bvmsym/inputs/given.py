"""What the public functions take. `inputs` turns each into a checked value of one type."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Protocol, TypeAlias

import numpy as np
import sympy

from bvmsym.arrays import Array


class HasShape(Protocol):
    """Another library's array, sparse matrix or operator."""

    @property
    def shape(self) -> tuple[int, ...]: ...


ScalarLike: TypeAlias = float | str | Fraction | Decimal | np.number | sympy.Expr
"""A number or a formula, perhaps as text."""
TableLike: TypeAlias = ScalarLike | Iterable[object] | HasShape
"""A vector or a matrix of those."""
PointLike: TypeAlias = Mapping[sympy.Symbol | str, ScalarLike]
"""A value for each symbol."""
Seed: TypeAlias = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | np.random.RandomState | None
Loss: TypeAlias = str | Callable[[Array], Array]
