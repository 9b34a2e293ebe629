"""`bvmsym lab`."""

import argparse
import json
import os
import sys
from importlib.resources import files
from pathlib import Path

from bvmsym.cli.output import Commands
from bvmsym.inputs.files.saving import make_folder, save


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "lab", help="copy the course's notebooks to a folder, and open JupyterLab there",
        epilog="Any other option, such as --no-browser or --port 8890, goes to JupyterLab.",
    )  # fmt: skip
    parser.add_argument("folder", nargs="?", type=Path, default=Path("bvmsym-notebooks"), metavar="DIR")
    parser.add_argument("--copy-only", action="store_true", help="do not open JupyterLab")
    parser.set_defaults(run=run, takes_others=True)


def with_values_attached(words: list[str]) -> list[str]:
    """--port 8890 as --port=8890, so that a value for JupyterLab is not taken for the folder."""
    attached: list[str] = []
    for word in words:
        if attached and not word.startswith("-") and _takes_value(attached[-1]):
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


def _takes_value(word: str) -> bool:
    if not word.startswith("-") or "=" in word or word == "-h" or "--copy-only".startswith(word):
        return False
    from jupyterlab.labapp import LabApp

    flags = [name for key in LabApp.flags for name in ([key] if isinstance(key, str) else key)]
    return word.lstrip("-") not in flags


def _edition(notebook: bytes) -> int:
    return int(json.loads(notebook)["metadata"].get("bvmsym", {}).get("edition", 1))


def _is_older(path: Path, ours: bytes) -> bool:
    """A file that is no notebook is of no edition."""
    try:
        return _edition(path.read_bytes()) < _edition(ours)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def run(options: argparse.Namespace) -> int:
    make_folder(options.folder)
    notebooks = [entry for entry in files("bvmsym_notebooks").iterdir() if entry.name.endswith(".ipynb")]
    missing = [entry for entry in notebooks if not os.path.lexists(options.folder / entry.name)]
    for entry in missing:
        save(options.folder / entry.name, lambda path, entry=entry: path.write_bytes(entry.read_bytes()), force=False)  # type: ignore[misc]
    print(
        f"Copied {len(missing)} notebooks to {options.folder}, and kept {len(notebooks) - len(missing)} that were "
        "there.",
        flush=True,
    )
    if older := [entry.name for entry in notebooks if _is_older(options.folder / entry.name, entry.read_bytes())]:
        print(
            f"These are of an older edition: {', '.join(sorted(older))}.\nFor the new ones, name another folder, as in "
            "`bvmsym lab new-course`. Or rename yours, and run this again.",
            flush=True,
        )
    if not options.copy_only:
        from jupyterlab.labapp import main

        os.chdir(options.folder)
        # The kernel is started as "python", which must be this one even where its environment is not activated.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
        main(options.others)
    return 0
