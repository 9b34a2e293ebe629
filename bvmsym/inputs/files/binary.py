"""NumPy's, SciPy's and MATLAB's own files."""

import math
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from bvmsym.errors import FileError, TooLargeError
from bvmsym.inputs import caps


def check_size(shape: tuple[int, ...], entries: int) -> None:
    if max(entries, *shape, 0) > caps.FILE_ENTRIES:
        raise TooLargeError(f"Its shape {shape} is past the limit of {caps.FILE_ENTRIES:,} entries.")


def read_numpy(path: Path, variable: str | None) -> Any:
    try:
        if path.suffix.lower() == ".npz":
            return _checked(_archived(path, variable))
        return np.array(_checked(np.load(path, mmap_mode="r", allow_pickle=False)))
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise FileError(
            "It is damaged, or holds pickled objects, which are never loaded. Save plain numbers."
        ) from None


def read_matlab(path: Path, variable: str | None) -> Any:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    try:
        held = {name: (shape, kind) for name, shape, kind in whosmat(path)}
    except NotImplementedError:
        raise FileError("It is in MATLAB's version 7.3. Save it with the option -v7.") from None
    except (ValueError, IndexError, MatReadError):
        raise FileError("It is damaged, or not in MATLAB's binary format. Save it with the option -v7.") from None
    name = _chosen(held, variable)
    shape, kind = held[name]
    # A logical matrix is listed as logical whether it is sparse or not, so its entries are counted once it is read.
    check_size(shape, 0 if kind in ("sparse", "logical") else math.prod(shape))
    return _checked(loadmat(path, variable_names=[name])[name])


def _archived(path: Path, variable: str | None) -> Any:
    """What np.savez or scipy.sparse.save_npz wrote."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > caps.BINARY_BYTES:
            raise TooLargeError(f"Unpacked, it is past the limit of {caps.BINARY_BYTES // 10**6:,} MB.")
    with np.load(path, allow_pickle=False) as arrays:
        if not ({"format", "shape", "data"} <= set(arrays) and arrays["format"].dtype.kind in "SU"):
            return arrays[_chosen(list(arrays), variable)]
    from scipy import sparse

    return sparse.load_npz(path)


def _chosen(names: Collection[str], variable: str | None) -> str:
    if not names:
        raise FileError("It holds no variable.")
    name = next(iter(names)) if variable is None and len(names) == 1 else variable
    if name is None or name not in names:
        raise FileError(f"Set variable to one of {', '.join(names)}.")
    return name


def _checked(values: Any) -> Any:
    check_size(values.shape, values.size)
    if values.dtype.kind not in "biuf":
        raise FileError("It must hold real numbers, and not text, complex numbers, records or cells.")
    if hasattr(values, "check_format"):  # SciPy's compiled code trusts the indices
        values.check_format(full_check=True)
    return values
