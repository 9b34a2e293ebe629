"""Whether ∏ |ℓᵢ|^powerᵢ is integrable near the origin, for some linear forms ℓᵢ.

It is if, in every set of the forms with negative powers, the sizes of the powers add up to less than the set's rank.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Indices, connected
from bvmsym.errors import TooLargeError

EVERY_SET_UP_TO = 8  # forms that depend on one another
ROUNDS = 300


def crowded_rows(rows: Matrix, powers: Matrix, counts: Callable[[Indices], bool] = lambda _: True) -> Indices | None:
    """A set that breaks the condition, among those that count, or None. Each power must be above -1."""
    weighted = np.flatnonzero(powers.pattern[:, 0])
    pattern = rows.pattern[weighted]
    if pattern.sum(axis=0).max(initial=0) <= 1:
        return None
    for columns in connected(pattern):
        own = weighted[pattern[:, columns].any(axis=1)]
        if len(own) < 2 or rows[own, columns].rank == len(own):
            continue
        own = own[~powers[own].nonnegative()[:, 0]]
        forms, shares = rows[own, columns], -powers[own]
        for found in (_every_set if len(own) <= EVERY_SET_UP_TO else _by_packing)(forms, shares):
            if counts(own[found]):
                return own[found]
    return None


def _is_crowded(forms: Matrix, shares: Matrix) -> bool:
    excess = shares.T @ shares.ones(shares.height) - Matrix.of(forms.field, [forms.rank])
    return forms.rank < forms.height and bool(excess.nonnegative().item())


def _every_set(forms: Matrix, shares: Matrix) -> Iterator[Indices]:
    sets = (np.array(some) for size in range(2, forms.height + 1) for some in combinations(range(forms.height), size))
    return (some for some in sets if _is_crowded(forms[some], shares[some]))


def _by_packing(forms: Matrix, shares: Matrix) -> Iterator[Indices]:
    """Take bases in turn, each from the forms that have been used least for their share.

    If each form is in more than its share of the bases, no set is crowded, since a basis holds at most a set's rank of
    its members. Otherwise the forms that lag behind come to make a crowded set.
    """
    sizes, used = shares.floats[:, 0], np.zeros(forms.height, dtype=int)
    for bases in range(1, ROUNDS + 1):
        order = np.argsort(used / sizes, kind="stable")
        with forms.field.unrecorded():
            basis = order[forms[order].independent_rows()]
        forms[basis].record_rank()
        used[basis] += 1
        if (used > bases * sizes).all():
            room = Matrix.of(forms.field, used.tolist()) - shares * Matrix.of(forms.field, [bases])
            if (room.signs() > 0).all():
                return
        excess = np.cumsum(sizes[order] - np.isin(order, basis))
        lagging = np.sort(order[: excess.argmax() + 1])
        if excess.max() > -1e-9 and _is_crowded(forms[lagging], shares[lagging]):
            yield lagging
    raise TooLargeError(
        f"{forms.height} constraints with α < 1 depend on one another, and whether their weight is integrable was not "
        "decided.\nRaise some α."
    )
