"""`bvmsym derive` and `bvmsym check`."""

import argparse
from pathlib import Path

from bvmsym.api.files import check_file, load
from bvmsym.api.posterior import Posterior
from bvmsym.cli import output
from bvmsym.cli.output import Commands
from bvmsym.errors import CertificateError


def register(commands: Commands) -> None:
    parser = commands.add_parser("derive", help="solve a TOML problem file, or summarise its posterior")
    parser.add_argument("file", type=Path, metavar="FILE")
    output.add_options(parser, ("text", "markdown", "latex", "json"))
    parser.set_defaults(run=run)
    parser = commands.add_parser("check", help="prove again the certificate in a JSON result")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.set_defaults(run=check)


def run(options: argparse.Namespace) -> int:
    found = load(options.file)
    output.emit(found.summary() if isinstance(found, Posterior) else found, options)
    return 0


def check(options: argparse.Namespace) -> int:
    try:
        d = check_file(options.file)
    except CertificateError as error:
        output.complain(error)
        return 1
    print(f"The certificate holds {'exactly' if d.exact else 'numerically'}, and the conclusions follow.")
    return 0
