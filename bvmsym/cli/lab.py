"""`bvmsym lab`."""

import argparse
import os
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

from bvmsym.cli.output import make_folder, save


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "lab", help="copy the course's notebooks to a folder, and open JupyterLab there",
        epilog="Any other option, such as --no-browser or --port=8890, goes to JupyterLab.",
    )  # fmt: skip
    parser.add_argument("folder", nargs="?", type=Path, default=Path("bvmsym-notebooks"), metavar="DIR")
    parser.add_argument("--copy-only", action="store_true", help="do not open JupyterLab")
    parser.set_defaults(run=run, takes_others=True)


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
    if not options.copy_only:
        from jupyterlab.labapp import main

        os.chdir(options.folder)
        # The kernel is started as "python", which must be this one even where its environment is not activated.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
        main(options.others)
    return 0
