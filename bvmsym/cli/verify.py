"""`bvmsym verify`."""

import argparse
import json
from typing import Any

from bvmsym.api.verification import verify


def register(commands: Any) -> None:
    parser = commands.add_parser("verify", help="recompute the paper's claims")
    parser.add_argument("claim", nargs="?", metavar="ID", help="one claim to explain, or a group such as example-5")
    parser.add_argument("--all", action="store_true", help="list every claim, not only the summary")
    parser.add_argument("--corrections", action="store_true", help="list only what does not hold as printed")
    parser.add_argument("--format", choices=("text", "markdown", "latex", "json"), default="text")
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="the same as --format json")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    everything = options.all or options.format != "text"
    report = verify(options.claim, "corrections" if options.corrections else "all" if everything else "summary")
    if options.format == "json":
        print(json.dumps(report.to_json(), indent=1, ensure_ascii=False))
    else:
        print(getattr(report, f"to_{options.format}")().rstrip())
    return 0 if report.passed else 1
