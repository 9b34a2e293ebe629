"""The library's own symbols. None of them equals a user's symbol of the same name."""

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


def numbered(stem: str, count: int) -> tuple[sympy.Symbol, ...]:
    """stem1, stem2, ..., counted from 1 as the paper does."""
    return tuple(OwnSymbol(f"{stem}{i + 1}") for i in range(count))
