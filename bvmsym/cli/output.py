"""Where a command's result goes."""

import argparse
import io
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from bvmsym.errors import BvmError, FileError
from bvmsym.present.documents.spelling import holds_notation, in_ascii
from bvmsym.present.printers.text import HARD_SPACE, to_text

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
SUFFIXES = {".tex": "latex", ".md": "markdown", ".json": "json", ".txt": "text"}
NOT_WRITTEN = (".pdf", ".html", ".docx", ".png")


def add_options(parser: argparse.ArgumentParser, formats: tuple[str, ...] = ()) -> None:
    """The first format is the default, unless the output's name says otherwise."""
    if formats:
        parser.add_argument("--format", choices=formats, help=f"{formats[0]} by default, or as the output's name says")
    parser.add_argument(
        "-o", "--output", type=_file_or_screen, metavar="FILE", help="write to a file instead of the screen"
    )
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")
    parser.set_defaults(formats=formats)


def _file_or_screen(name: str) -> Path | None:
    return None if name == "-" else Path(name)


def chosen_format(options: argparse.Namespace) -> str:
    implied = SUFFIXES.get(options.output.suffix.lower()) if options.output else None
    return str(options.format or (implied if implied in options.formats else options.formats[0]))


def check_output(options: argparse.Namespace) -> None:
    """Called before the work starts, so that a refusal costs nothing."""
    if (path := getattr(options, "output", None)) is None:
        return
    if "file" in options and path.exists() and options.file.exists() and path.samefile(options.file):
        raise FileError(f"{path} is the input, and was left as it is. Name another file.")
    if options.formats and not options.format and path.suffix.lower() in NOT_WRITTEN:
        raise FileError(f"A {path.suffix} file cannot be written. The formats are {', '.join(options.formats)}.")
    check_free(path, options.force)


def check_free(path: Path, force: bool) -> None:
    if path.exists() and not path.is_file():
        raise FileError(f"{path} is not an ordinary file, and was left as it is. Name a file, or redirect the output.")
    if os.path.lexists(path) and not force:
        raise FileError(f"{path} exists, and was left as it is. Add --force to replace it.")
    if not path.parent.is_dir():
        raise FileError(f"Cannot write {path}: there is no folder {path.parent}.")


def emit(result: Any, options: argparse.Namespace, indent: int | None = None, **choices: bool) -> None:
    """Text for the screen suits the screen's encoding. A file, and any other format, is in UTF-8."""
    form = chosen_format(options)
    if form == "text" and options.output is None:
        print(to_text(result.document(**choices), ascii=not holds_notation(sys.stdout)).rstrip())
        return
    written = getattr(result, f"to_{form}")(**choices)
    text = (json.dumps(written, indent=indent, ensure_ascii=False) if form == "json" else written).rstrip()
    if options.output is not None:
        save(options.output, lambda path: path.write_text(text + "\n", encoding="utf-8"), options.force)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    print(text)


def say(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    print(text if holds_notation(stream) else in_ascii(text).replace(HARD_SPACE, " "), file=stream, flush=True)


def complain(error: BvmError) -> None:
    say(f"bvmsym: {error}", sys.stderr)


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
