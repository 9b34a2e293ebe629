"""`bvmsym sheet`."""

import argparse
from pathlib import Path
from typing import Any

from bvmsym.api.files import load
from bvmsym.api.teaching import problem_sheet
from bvmsym.cli import output
from bvmsym.cli.output import Commands
from bvmsym.teaching.exercises import REGIMES


def register(commands: Commands) -> None:
    parser = commands.add_parser("sheet", help="write a problem sheet")
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="your own TOML problems, in place of a regime"
    )
    parser.add_argument("--regime", choices=("mixed", *REGIMES), default="mixed")
    parser.add_argument("--count", type=int, default=4, help="exercises; 4 by default")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same sheet")
    parser.add_argument("--unknowns", type=int, metavar="P", help="from 2 to 6")
    parser.add_argument("--solutions", action="store_true", help="include worked solutions")
    output.add_options(parser, ("latex", "markdown", "html", "text"))
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    own: Any = [load(file) for file in options.files] or None
    sheet = problem_sheet(options.regime, options.count, options.seed, options.unknowns, problems=own)
    output.emit(sheet, options, solutions=options.solutions)
    return 0
