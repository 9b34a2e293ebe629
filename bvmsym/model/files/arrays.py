"""A matrix or a vector from a file."""

import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from bvmsym.errors import BvmError, FileError, InputError, TooLargeError
from bvmsym.model import limits
from bvmsym.model.arguments import count
from bvmsym.model.files.delimited import read_delimited
from bvmsym.model.parser import parse

TEXT = (".csv", ".tsv", ".txt", ".dat", ".tab")
SUFFIXES = (*TEXT, ".mtx", ".npy", ".mat")


@contextmanager
def reading(path: Path, most: int) -> Iterator[None]:
    """Refuses what is not a file of a fit size, and puts the file's name on every error."""
    try:
        if not path.is_file():
            raise FileError("There is no such file.")
        if path.stat().st_size > most:
            raise TooLargeError(f"It is past the limit of {most // 10**6:,} MB for a file of its kind.")
        yield
    except UnicodeDecodeError:
        raise FileError(
            f"{path}: It is not UTF-8 text. Save it as UTF-8, or from a spreadsheet as CSV UTF-8."
        ) from None
    except BvmError as error:
        error.args = (f"{path}: {error}",)
        raise
    except Exception as error:  # the libraries' readers raise errors of many kinds on a damaged file
        raise FileError(f"{path}: It cannot be read: {error}") from None


def read_array(
    path: str | os.PathLike[str], *, column: str | int | None = None, variable: str | None = None,
    header: bool | None = None, skip: int = 0, decimal: str | None = None,
) -> Any:  # fmt: skip
    """A matrix from CSV, TSV, whitespace text, Matrix Market, .npy or .mat. One row or column serves as a vector.

    Decimals in text are read exactly, as fractions. Titles, a header and row labels are left out.

    Parameters
    ----------
    column : in text, one column, by its name or counted from 1.
    variable : in a .mat file that holds several.
    header, skip, decimal : whether the first row is a header, lines to pass over, and "." or ",". Each is needed only
        where a file is refused as ambiguous.
    """
    path = Path(path)
    kind = path.suffix.lower()
    with reading(path, limits.BINARY_BYTES if kind in SUFFIXES[-3:] else limits.TEXT_BYTES):
        if kind not in SUFFIXES:
            raise FileError(f"Its name must end in one of {', '.join(SUFFIXES)}.")
        if (variable is not None and kind != ".mat") or (
            kind not in TEXT and (column, header, skip, decimal) != (None, None, 0, None)
        ):
            raise InputError("variable is for .mat files, and column, header, skip and decimal are for tables in text.")
        if decimal not in (None, ".", ",") or header not in (None, True, False):
            raise InputError('decimal must be "." or ",", and header true or false.')
        if kind in TEXT:
            values = read_delimited(path.read_text("utf-8-sig"), column, header, count("skip", skip, least=0), decimal)
            return values if column is None else values[:, 0]
        values = _market(path) if kind == ".mtx" else _matlab(path, variable) if kind == ".mat" else _numpy(path)
        if values.dtype.kind not in "biuf" + "O" * (kind == ".mtx"):
            raise FileError("It must hold real numbers.")
        return values


def _check_size(shape: tuple[int, ...], entries: int) -> None:
    if max(entries, *shape, 0) > limits.FILE_ENTRIES:
        raise TooLargeError(f"Its shape {shape} is past the limit of {limits.FILE_ENTRIES:,} entries.")


def _numpy(path: Path) -> Any:
    try:
        mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    except ValueError:
        raise FileError(
            "It is damaged, or holds pickled objects, which are never loaded. Save plain numbers."
        ) from None
    _check_size(mapped.shape, mapped.size)
    return np.array(mapped)


def _matlab(path: Path, variable: str | None) -> Any:
    from scipy.io import loadmat, whosmat

    try:
        held = {name: (shape, kind) for name, shape, kind in whosmat(path)}
    except NotImplementedError:
        raise FileError("It is in MATLAB's version 7.3. Save it with the option -v7.") from None
    name = next(iter(held)) if variable is None and len(held) == 1 else variable
    if name not in held:
        raise FileError(f"Set variable to one of {', '.join(held)}.")
    shape, kind = held[name]
    _check_size(shape, 0 if kind == "sparse" else math.prod(shape))
    return loadmat(path, variable_names=[name])[name]


def _market(path: Path) -> Any:
    """SciPy places the entries. Where exact work is possible, each then takes the value of its own digits."""
    from scipy.io import mminfo, mmread

    lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    text = "\n".join([*lines, ""])
    height, width, entries, layout, field, _ = mminfo(io.StringIO(text))
    _check_size((height, width), entries)
    body = [line.split() for line in lines if not line.startswith("%")][1:]
    wanted = 2 * (layout == "coordinate") + (field != "pattern")
    if field == "complex" or entries > 2 * len(body) + height or any(len(cells) != wanted for cells in body):
        raise FileError("It must hold one real entry on each line, and as many as its size line says.")
    digits = {cells[-1] for cells in body}
    for cell in digits:  # SciPy would stop silently at a decimal comma, or at a point in a whole number
        (int if field == "integer" else float)(cell)
    matrix = mmread(io.StringIO(text))
    if field != "real" or height > limits.EXACT_ROWS or width > limits.EXACT_UNKNOWNS:
        return matrix
    exact: dict[float, Any] = {0.0: 0}
    with suppress(InputError):
        exact |= {
            sign * float(cell): sign * parse(cell) for cell in digits for sign in (-1, 1) if np.isfinite(float(cell))
        }
    return np.frompyfunc(lambda value: exact.get(value, value), 1, 1)(matrix if layout == "array" else matrix.toarray())
