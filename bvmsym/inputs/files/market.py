"""Matrix Market files. They are read here because SciPy pads a short file, and stops silently inside a number."""

import re
from typing import Any

import numpy as np
from flint import fmpq

from bvmsym.algebra.fields.field import Entries
from bvmsym.arrays import Indices
from bvmsym.errors import FileError
from bvmsym.inputs import caps
from bvmsym.inputs.files.binary import check_size
from bvmsym.inputs.files.cells import value
from bvmsym.inputs.floats import read_float
from bvmsym.inputs.parser import quoted

BANNER = re.compile(
    r"%%?matrixmarket\s+matrix\s+(coordinate|array)\s+(real|double|(?:unsigned-)?integer|pattern)\s+"
    r"(general|symmetric|skew-symmetric|hermitian)"
)
REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([ed][-+]?[0-9]+)?")
WHOLE = re.compile(r"[-+]?[0-9]+")
Line = tuple[int, tuple[str, ...]]


def read_market(text: str) -> Any:
    """Where exact work is possible, each entry has the value of its own digits. A larger matrix is in floats."""
    banner = BANNER.match(text[:1000].lower().lstrip())
    if banner is None:
        raise FileError("Its first line must be that of a real matrix, as %%MatrixMarket matrix array real general is.")
    layout, field, symmetry = banner.groups()
    numbered = ((k, tuple(line.split())) for k, line in enumerate(text.lower().split("\n"), 1))
    lines = [(k, cells) for k, cells in numbered if cells and not cells[0].startswith("%")]
    shape, count = _size(lines[:1], layout, symmetry)
    lines, wanted = lines[1:], 2 * (layout == "coordinate") + (field != "pattern")
    if len(lines) != count:
        raise FileError(f"It has {len(lines):,} lines of entries, and its size line calls for {count:,}.")
    form = REAL if field in ("real", "double") else WHOLE
    for line, cells in lines:
        if len(cells) != wanted or not form.fullmatch(cells[-1]):
            raise FileError(f"Line {line} is {quoted(' '.join(cells))}, which is not one {field} entry.")
    rows, columns = _listed(lines, shape) if layout == "coordinate" else _in_order(shape, symmetry)
    exact = shape[0] <= caps.EXACT_ROWS and shape[1] <= caps.EXACT_UNKNOWNS
    values = _values(lines, field, exact)
    if symmetry != "general":
        rows, columns, values = _mirrored(rows, columns, values, lines, -1 if symmetry == "skew-symmetric" else 1)
    return _assembled(shape, rows, columns, values, layout)


def _size(lines: list[Line], layout: str, symmetry: str) -> tuple[tuple[int, int], int]:
    """The shape, and how many entries are to follow."""
    cells, names = lines[0][1] if lines else (), ["rows", "columns", *["entries"] * (layout == "coordinate")]
    if len(cells) != len(names) or not all(map(str.isdecimal, cells)):
        raise FileError(f"Its size line is {quoted(' '.join(cells))}, but must count the {', '.join(names)}.")
    height, width, *listed = map(int, cells)
    if symmetry != "general" and height != width:
        raise FileError(f"It is {symmetry}, but its shape {height} × {width} is not square.")
    diagonal = -height if symmetry == "skew-symmetric" else height
    count = listed[0] if listed else height * width if symmetry == "general" else (height**2 + diagonal) // 2
    check_size((height, width), count)
    return (height, width), count


def _listed(lines: list[Line], shape: tuple[int, int]) -> tuple[Indices, Indices]:
    rows, columns = (
        np.array([int(cells[axis][:18]) if cells[axis].isdecimal() else 0 for _, cells in lines], dtype=np.intp) - 1
        for axis in (0, 1)
    )
    for k in np.flatnonzero((rows < 0) | (rows >= shape[0]) | (columns < 0) | (columns >= shape[1]))[:1]:
        line, (i, j, *_) = lines[k]
        raise FileError(f"In line {line}, ({i}, {j}) is no place in a {shape[0]} × {shape[1]} matrix, counted from 1.")
    return rows, columns


def _in_order(shape: tuple[int, int], symmetry: str) -> tuple[Indices, Indices]:
    """Down each column in turn, and in a symmetric matrix from the diagonal."""
    if symmetry == "general":
        columns, rows = np.divmod(np.arange(shape[0] * shape[1]), max(shape[0], 1))
    else:
        columns, rows = np.triu_indices(shape[0], int(symmetry == "skew-symmetric"))
    return rows, columns


def _values(lines: list[Line], field: str, exact: bool) -> Entries:
    if field == "pattern":
        return np.ones(len(lines), dtype=int)
    if "integer" in field and all(len(cells[-1]) < 16 for _, cells in lines):
        return np.array([int(cells[-1]) for _, cells in lines], dtype=np.int64)
    if exact:
        return np.fromiter(
            (value(line, re.sub(r"^([-+]?)0+(?=\d)", r"\1", cells[-1])) for line, cells in lines), object
        )
    return np.array([float(cells[-1].replace("d", "e")) for _, cells in lines])


def _mirrored(
    rows: Indices, columns: Indices, values: Entries, lines: list[Line], sign: int
) -> tuple[Indices, Indices, Entries]:
    off, side = rows != columns, 1 + max(rows.max(initial=0), columns.max(initial=0))
    for k in np.flatnonzero(off & np.isin(rows * side + columns, columns * side + rows))[:1]:
        raise FileError(
            f"Line {lines[k][0]} lists ({rows[k] + 1}, {columns[k] + 1}), and another its mirror image. List one "
            "triangle of a symmetric matrix, or call it general in the first line."
        )
    for k in np.flatnonzero(~off & (values != 0))[: int(sign < 0)]:
        raise FileError(f"Line {lines[k][0]} is on the diagonal, which in a skew-symmetric matrix is zero.")
    return np.append(rows, columns[off]), np.append(columns, rows[off]), np.append(values, sign * values[off])


def _assembled(shape: tuple[int, int], rows: Indices, columns: Indices, values: Entries, layout: str) -> Any:
    """Entries at one place are summed, as in the sparse matrices that such files are written from."""
    if layout == "coordinate" and values.dtype != object:
        from scipy import sparse

        return sparse.coo_matrix((values, (rows, columns)), shape=shape)
    matrix = np.zeros(shape, dtype=values.dtype)
    if layout == "array":
        matrix[rows, columns] = values
        return matrix
    for i, j, entry in zip(rows, columns, values, strict=True):
        matrix[i, j] = _exact(matrix[i, j]) + _exact(entry) if matrix[i, j] else entry
    return matrix


def _exact(entry: fmpq | float) -> fmpq:
    return read_float(entry)[0] if isinstance(entry, float) else entry
