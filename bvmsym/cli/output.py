"""Where a command's result goes."""

import argparse
import io
import json
import sys
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from bvmsym.errors import BvmError, FileError, InputError
from bvmsym.inputs.files.saving import check_free, save
from bvmsym.present.documents.spelling import holds_notation, in_ascii
from bvmsym.present.printers.text import HARD_SPACE, to_text

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
SUFFIXES = {".tex": "latex", ".md": "markdown", ".json": "json", ".txt": "text", ".html": "html"}
NOT_WRITTEN = (".pdf", ".html", ".docx", ".png")


def add_options(parser: argparse.ArgumentParser, formats: tuple[str, ...] = ()) -> None:
    """The first format is the default, unless the output's name says otherwise."""
    if formats:
        parser.add_argument("--format", choices=formats, help=f"{formats[0]} by default, or as the output's name says")
    if "latex" in formats:
        parser.add_argument("--fragment", action="store_true", help="LaTeX with no preamble, for your own document")
    parser.add_argument(
        "-o", "--output", type=_file_or_screen, metavar="FILE", help="write to a file instead of the screen"
    )
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")
    parser.set_defaults(formats=formats)


def _file_or_screen(name: str) -> Path | None:
    return None if name == "-" else Path(name)


def chosen_format(options: argparse.Namespace) -> str:
    if getattr(options, "fragment", False):
        if options.format not in (None, "latex"):
            raise InputError(f"--fragment is for LaTeX, and the format is {options.format}.")
        return "latex"
    implied = SUFFIXES.get(options.output.suffix.lower()) if options.output else None
    return str(options.format or (implied if implied in options.formats else options.formats[0]))


def check_output(options: argparse.Namespace) -> None:
    """Called before the work starts, so that a refusal costs nothing."""
    if (path := getattr(options, "output", None)) is None:
        return
    inputs = [options.file] if "file" in options else getattr(options, "files", [])
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise FileError(f"{path} is the input, and was left as it is. Name another file.")
    is_unknown = path.suffix.lower() in NOT_WRITTEN and SUFFIXES.get(path.suffix.lower()) not in options.formats
    if options.formats and not options.format and is_unknown:
        raise FileError(f"A {path.suffix} file cannot be written. The formats are {', '.join(options.formats)}.")
    check_free(path, options.force)


def emit(result: Any, options: argparse.Namespace, indent: int | None = None, **choices: bool) -> None:
    """Text for the screen suits the screen's encoding. A file, and any other format, is in UTF-8."""
    form = chosen_format(options)
    if form == "text" and options.output is None:
        print(to_text(result.document(**choices), ascii=not holds_notation(sys.stdout)).rstrip())
        return
    choices |= {"fragment": True} if getattr(options, "fragment", False) else {}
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
