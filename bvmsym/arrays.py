"""The types of NumPy arrays, and the classes of columns that a mask joins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


def connected(links: Mask) -> list[Indices]:
    """The classes of columns that rows join, in the order of their first members."""
    label = np.arange(links.shape[1])
    for row in links[links.sum(axis=1) > 1]:
        joined = label[row]
        label[np.isin(label, joined)] = joined.min()
    return [np.flatnonzero(label == first) for first in np.unique(label)]
