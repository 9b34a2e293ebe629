"""A matrix or a vector from a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bvmsym.errors import BvmError, FileError, InputError, TooLargeError
from bvmsym.inputs import caps
from bvmsym.inputs.arguments import count
from bvmsym.inputs.files.binary import read_matlab, read_numpy
from bvmsym.inputs.files.delimited import Options, read_delimited
from bvmsym.inputs.files.dialect import DELIMITERS
from bvmsym.inputs.files.market import read_market

TEXT = (".csv", ".tsv", ".txt", ".dat", ".tab")
SUFFIXES = (*TEXT, ".mtx", ".npy", ".npz", ".mat")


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
    header: bool | None = None, skip: int = 0, decimal: str | None = None, delimiter: str | None = None,
) -> Any:  # fmt: skip
    """A matrix from a table in text, or from a .mtx, .npy, .npz or .mat file. One row or column serves as a vector.

    A decimal in text is read exactly, unless it is the full printout of a float. Titles, a header and row labels are
    left out.

    Parameters
    ----------
    column : in text, one column, by its name or counted from 1.
    variable : in a .mat or .npz file that holds several.
    header, skip, decimal, delimiter : whether the first row is a header, lines to pass over, "." or ",", and the mark
        between cells. Each is needed only where a file is refused as ambiguous.
    """
    path = Path(path)
    kind = path.suffix.lower()
    with reading(path, caps.BINARY_BYTES if kind in SUFFIXES[len(TEXT) :] else caps.TEXT_BYTES):
        if kind not in SUFFIXES:
            raise FileError(f"Its name must end in one of {', '.join(SUFFIXES)}. From a spreadsheet, save CSV UTF-8.")
        options = Options(column, header, count("skip", skip, least=0), decimal, delimiter)
        if (variable is not None and kind not in (".mat", ".npz")) or (kind not in TEXT and options != Options()):
            raise InputError("variable is for .mat and .npz files, and the other options are for tables in text.")
        if decimal not in (None, ".", ",") or header not in (None, True, False) or delimiter not in (None, *DELIMITERS):
            raise InputError(
                f"decimal must be '.' or ',', header true or false, and delimiter one of {list(DELIMITERS)}."
            )
        if kind in TEXT:
            values = read_delimited(path.read_text("utf-8-sig"), options)
            return values if column is None else values[:, 0]
        if kind == ".mtx":
            return read_market(path.read_text("utf-8-sig"))
        return read_matlab(path, variable) if kind == ".mat" else read_numpy(path, variable)
