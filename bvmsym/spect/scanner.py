"""The system matrix of a rotating camera with parallel holes."""

from typing import Any

import numpy as np

from bvmsym.errors import InputError, TooLargeError
from bvmsym.inputs.arguments import count, positive
from bvmsym.inputs.given import TableLike
from bvmsym.inputs.table import Table

MOST_ENTRIES = 60_000_000


def system_matrix(
    size: int = 48,
    angles: int = 64,
    bins: int = 52,
    pixel_width: float = 0.64,
    bin_width: float = 0.57,
    attenuation: TableLike | None = None,
    decay: float = 0.0,
) -> Any:
    """A sparse A, with a row for each angle and bin, and a column for each pixel in row-major order.

    An entry is the share of a pixel's area that faces the bin, times the chance that a photon escapes, times the share
    of the isotope that is left. The camera makes one full turn, and starts above the image.

    Parameters
    ----------
    pixel_width, bin_width : in cm.
    attenuation : a size × size map of coefficients, per cm.
    decay : the number of half-lives that the turn takes.
    """
    from scipy import sparse

    size, angles, bins = count("size", size), count("angles", angles), count("bins", bins)
    pixel_width = positive("pixel_width", pixel_width)
    width = pixel_width / positive("bin_width", bin_width)
    if size**2 * angles * (1.3 * width + 1) > MOST_ENTRIES or angles * bins > MOST_ENTRIES:
        raise TooLargeError(f"That matrix is past the limit of {MOST_ENTRIES:,} entries. Use fewer pixels or angles.")
    decay = decay and positive("decay", decay)
    medium = None if attenuation is None else _read_map(attenuation, size) * pixel_width
    down, across = (axis.ravel() - (size - 1) / 2 for axis in np.indices((size, size)))
    views = []
    for k in range(angles):
        cos, sin = np.cos(2 * np.pi * k / angles), np.sin(2 * np.pi * k / angles)
        along, depth = across * cos - down * sin, across * sin + down * cos
        wide, narrow = sorted((width * abs(cos), width * abs(sin)), reverse=True)
        centres = along * width + bins / 2
        edges = np.floor(centres - (wide + narrow) / 2)[:, None] + np.arange(int(wide + narrow) + 3)
        shares = np.diff(_shadow(edges - centres[:, None], wide, narrow), axis=1)
        kept = (shares > 1e-6) & (edges[:, :-1] >= 0) & (edges[:, :-1] < bins)
        left = 0.5 ** (decay * k / angles) * (1 if medium is None else _escape(medium, cos, sin, along, depth)[:, None])
        places = edges[:, :-1][kept].astype(np.int32), np.nonzero(kept)[0].astype(np.int32)
        views.append(sparse.csr_array(((shares * left)[kept], places), shape=(bins, size**2)))
    return sparse.vstack(views, format="csr")


def _read_map(attenuation: TableLike, size: int) -> np.ndarray:
    table = Table("attenuation", attenuation, 2)
    table.require((size, size), "one for each pixel")
    if table.floats.min() < 0:
        raise InputError("The attenuation has a negative coefficient.")
    return np.asarray(table.floats)


def _shadow(offset: np.ndarray, wide: float, narrow: float) -> np.ndarray:
    """The distribution function of a square's shadow, which is the sum of two uniform laws."""
    ramp = np.clip((wide + narrow) / 2 - np.abs(offset), 0, None)
    tail = np.where(ramp < narrow, ramp**2 / (2 * max(narrow, 1e-300)), ramp - narrow / 2) / wide
    return np.where(offset < 0, tail, 1 - tail)


def _escape(medium: np.ndarray, cos: float, sin: float, along: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The map is integrated on a grid that turns with the camera."""
    from scipy.ndimage import map_coordinates

    middle, margin = (len(medium) - 1) / 2, np.ceil(0.21 * len(medium)) + 1
    deep, side = np.meshgrid(*[np.arange(-middle - margin, middle + margin + 0.5)] * 2, indexing="ij")
    places = [middle - side * sin + deep * cos, middle + side * cos + deep * sin]
    turned = map_coordinates(medium, places, order=1, mode="grid-constant")
    path = map_coordinates(turned.cumsum(axis=0) - turned / 2, np.array([depth, along]) + middle + margin, order=1)
    return np.asarray(np.exp(-path))
