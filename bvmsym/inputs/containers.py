"""The entries of a list, an array, a sparse matrix or an operator, from whichever library."""

from collections.abc import Iterator, Mapping, Sequence, ValuesView
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Entries
from bvmsym.errors import InputError, ShapeError, TooLargeError
from bvmsym.inputs import caps


def gather(name: str, values: Any, axes: int) -> Any:
    """A copy: a NumPy array of numbers or of objects, or a SciPy CSR array."""
    if hasattr(values, "matvec") and not hasattr(values, "__array__"):
        values = _entries_of_operator(name, values)
    if hasattr(values, "tocsr"):
        from scipy import sparse

        values = values if sparse.issparse(values) else values.tocsr()
        if axes == 2 and values.ndim == 2 and values.dtype.kind in "biuf":
            matrix = sparse.csr_array(values, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            return matrix
        values = values.toarray()
    if isinstance(values, sympy.MatrixBase):
        array = np.fromiter(values, object, len(values)).reshape(values.shape)
    elif hasattr(values, "__array__") and not isinstance(values, sympy.Basic):
        if np.ma.is_masked(values):
            raise InputError(f"{name} has masked entries. Fill them in, or leave them out.")
        array = _converted(name, values)
    else:
        array = _nested(name, values.tolist() if hasattr(values, "tolist") else values)
    if axes == 1 and (array.ndim == 0 or (array.ndim == 2 and 1 in array.shape)):
        array = array.reshape(-1)
    if axes == 2 and array.ndim == 1 and array.size:
        array = array.reshape(1, -1)
    if array.ndim != axes:
        wanted = "a list of numbers" if axes == 1 else "a matrix, such as [[1, 1], [0, 1]]"
        raise ShapeError(f"{name} has {size_text(array.shape)}, but must be {wanted}.")
    return array


def _converted(name: str, values: object) -> Entries:
    """Another library's array."""
    try:
        array = np.array(values)
    except Exception as error:  # such as a tensor on a GPU, for which each library has its own error
        raise InputError(f"{name} is a {type(values).__name__} that NumPy cannot convert: {error}") from None
    if array.dtype.kind in "mMV":
        raise InputError(f"{name} holds {array.dtype}, and not real numbers. Convert it to plain numbers.")
    return array if array.dtype.kind in "biuf" else array.astype(object)


def _entries_of_operator(name: str, operator: Any) -> Any:
    """A linear operator's matrix, from its action on each unit vector. It is kept sparse if most entries are zero."""
    from scipy import sparse

    n, p = operator.shape
    if p * max(n, p) > caps.FLOAT_ENTRIES:
        raise TooLargeError(
            f"{name} is an operator of shape {n:,} × {p:,}, and writing out its entries is limited to "
            f"{caps.FLOAT_ENTRIES:,}. Give a sparse matrix."
        )
    try:
        matrix = np.column_stack([np.ravel(operator.matvec(np.eye(1, p, j, operator.dtype)[0])) for j in range(p)])
    except Exception as error:  # the operator runs the user's own code
        raise InputError(f"{name} is an operator that fails on a unit vector: {error}") from None
    is_sparse = matrix.dtype.kind in "biuf" and 4 * np.count_nonzero(matrix) < matrix.size
    return sparse.csr_array(matrix) if is_sparse else matrix


def _nested(name: str, values: Any) -> Entries:
    """Lists, gathered without NumPy's conversions, which would round long integers and widen a float32."""
    if isinstance(values, Mapping | set | frozenset):
        raise InputError(f"{name} is a {type(values).__name__}, which has no order. Give a list.")
    if not _is_list(values):
        return np.fromiter([values], object).reshape(())
    rows = list(values)
    if not any(map(_is_list, rows)):
        return np.fromiter(rows, object, len(rows))
    rows = [list(row) if _is_list(row) else [row] for row in rows]
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ShapeError(f"Row {i + 1} of {name} has {size_text((len(row),))}, but row 1 has {len(rows[0])}.")
    return np.fromiter((value for row in rows for value in row), object).reshape(len(rows), -1)


def _is_list(value: object) -> bool:
    if isinstance(value, str | bytes | bytearray):
        return False
    return isinstance(value, Sequence | ValuesView | Iterator | sympy.MatrixBase) or getattr(value, "ndim", 0) > 0


def size_text(shape: tuple[int, ...]) -> str:
    if len(shape) <= 1:
        return "1 entry" if shape in ((), (1,)) else f"{shape[0]} entries"
    return "shape " + " × ".join(map(str, shape))
