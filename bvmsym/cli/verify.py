"""`bvmsym verify`."""

import argparse

from bvmsym.api.verification import verify
from bvmsym.cli import output
from bvmsym.cli.output import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("verify", help="recompute the paper's claims")
    parser.add_argument("claim", nargs="?", metavar="ID", help="one claim to explain, or a group such as example-5")
    parser.add_argument("--all", action="store_true", help="list every claim, not only the summary")
    parser.add_argument("--corrections", action="store_true", help="list only what does not hold as printed")
    output.add_options(parser, ("text", "markdown", "latex", "html", "json"))
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="the same as --format json")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    form = output.chosen_format(options)
    report = verify(
        options.claim, "corrections" if options.corrections else "all" if options.all or form != "text" else "summary"
    )
    output.emit(report, options, indent=1)
    return 0 if report.passed else 1
