"""Writing a file, so that nothing of the user's is lost."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from bvmsym.errors import FileError


def check_free(path: Path, force: bool) -> None:
    if path.exists() and not path.is_file():
        raise FileError(f"{path} is not an ordinary file, and was left as it is. Name a file, or redirect the output.")
    if os.path.lexists(path) and not force:
        raise FileError(f"{path} exists, and was left as it is. Add --force, or force=True, to replace it.")
    if not path.parent.is_dir():
        raise FileError(f"Cannot write {path}: there is no folder {path.parent}.")


def save(path: Path, write: Callable[[Path], object], force: bool) -> None:
    """Write beside the target and then move into place, so that a failure leaves no partial file."""
    target = Path(os.path.realpath(path))  # a link stays a link
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".bvmsym-") as folder:
            write(draft := Path(folder) / path.name)
            check_free(path, force)
            draft.replace(target)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from None


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"Cannot make the folder {folder}: {error.strerror}.") from None
