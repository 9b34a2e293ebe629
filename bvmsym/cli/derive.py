"""`bvmsym derive` and `bvmsym check`."""

import argparse
from pathlib import Path

from bvmsym.api.files import check_file, load
from bvmsym.api.posterior import Posterior
from bvmsym.cli import output
from bvmsym.cli.output import Commands
from bvmsym.errors import CertificateError, InputError
from bvmsym.present.worked.routes import ROUTES


def register(commands: Commands) -> None:
    parser = commands.add_parser("derive", help="solve a TOML problem file, or summarise its posterior")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--route", choices=ROUTES, default="both", help="to the true limit, by the paper, or both")
    parser.add_argument("--short", action="store_true", help="each step's result, without its working")
    parser.add_argument("--sections", metavar="NAMES", help="only these, as in x_star,law")
    output.add_options(parser, ("text", "markdown", "latex", "beamer", "html", "json"))
    parser.set_defaults(run=run)
    parser = commands.add_parser("check", help="prove again the certificate in a JSON result")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.set_defaults(run=check)


def run(options: argparse.Namespace) -> int:
    found = load(options.file)
    form, choices = output.chosen_format(options), (options.route, options.short, options.sections)
    if isinstance(found, Posterior) or form == "json":
        if form == "beamer" or choices != ("both", False, None):
            raise InputError("Routes, sections and slides belong to a worked solution, and not to a posterior or JSON.")
        output.emit(found.summary() if isinstance(found, Posterior) else found, options)
    elif form == "beamer" and options.output is not None:
        found.solution(*choices).save_slides(options.output, options.force)
    else:
        output.emit(found.solution(*choices), options)
    return 0


def check(options: argparse.Namespace) -> int:
    try:
        d = check_file(options.file)
    except CertificateError as error:
        output.complain(error)
        return 1
    print(f"The certificate holds {'exactly' if d.exact else 'numerically'}, and the conclusions follow.")
    return 0
