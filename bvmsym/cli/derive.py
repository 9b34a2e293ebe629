"""`bvmsym derive` and `bvmsym check`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from bvmsym.api.files import check_file, load
from bvmsym.api.posterior import Posterior
from bvmsym.cli import output
from bvmsym.errors import CertificateError


def register(commands: Any) -> None:
    parser = commands.add_parser("derive", help="solve a TOML problem file, or summarise its posterior")
    parser.add_argument("file", type=Path, metavar="FILE")
    output.add_options(parser, ("text", "markdown", "latex", "json"))
    parser.set_defaults(run=run)
    parser = commands.add_parser("check", help="prove again the certificate in a JSON result")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.set_defaults(run=check)


def run(options: argparse.Namespace) -> int:
    found, chosen = load(options.file), output.chosen_format(options)
    result = getattr(found.summary() if isinstance(found, Posterior) else found, f"to_{chosen}")()
    output.emit(json.dumps(result, ensure_ascii=False) if chosen == "json" else result, options)
    return 0


def check(options: argparse.Namespace) -> int:
    try:
        d = check_file(options.file)
    except CertificateError as error:
        print(f"bvmsym: {error}", file=sys.stderr)
        return 1
    print(f"The certificate holds {'exactly' if d.exact else 'numerically'}, and the conclusions follow.")
    return 0
