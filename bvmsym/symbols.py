"""The library's own symbols. None of them equals a user's symbol of the same name."""

from collections.abc import Sequence

import sympy


class OwnSymbol(sympy.Symbol):
    """A symbol that prints under its plain name, yet differs from `sympy.Symbol` of that name."""

    __slots__ = ()


sigma = OwnSymbol("sigma", positive=True)
"""The noise's scale: the likelihood is exp(-f/sigma**2)."""

gamma = OwnSymbol("gamma", positive=True)
"""The prior's scale: the prior is exp(-g/gamma**2)."""

c = OwnSymbol("c", nonnegative=True)
"""The limit of sigma/gamma**2, as in (28)."""

nu = OwnSymbol("nu", positive=True)
"""sigma**2/gamma**2."""

SCALES = (sigma, gamma, sigma**2, gamma**2)
"""The scale of each block of coordinates, as in (20)."""


def numbered(stem: str, count: int) -> tuple[sympy.Symbol, ...]:
    """stem1, stem2, ..., counted from 1 as the paper does."""
    return tuple(OwnSymbol(f"{stem}{i + 1}") for i in range(count))


def blocks(stem: str, dims: Sequence[int]) -> tuple[sympy.Symbol, ...]:
    """Coordinates in blocks: u0 for a block of one, and u2_1, u2_2 for a wider one."""
    return tuple(
        OwnSymbol(f"{stem}{k}" if width == 1 else f"{stem}{k}_{i + 1}")
        for k, width in enumerate(dims)
        for i in range(width)
    )
