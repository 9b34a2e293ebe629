"""`bvmsym`: parse the arguments, run a command, and turn a refusal into a message."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from bvmsym.cli import derive, lab, output, sheet, spect, verify
from bvmsym.errors import BvmError

COMMANDS = (verify, derive, sheet, spect, lab)


def main(arguments: Sequence[str] | None = None) -> int:
    """0 for success, 1 for a check that fails, and 2 for a request that is refused."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="bvmsym", description="Bernstein-von Mises limits of non-regular generalised linear inverse problems."
    )
    parser.add_argument("--version", action="version", version=f"bvmsym {version('bvmsym')}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for command in COMMANDS:
        command.register(commands)
    words = list(sys.argv[1:] if arguments is None else arguments)
    options, others = parser.parse_known_args(lab.with_values_attached(words) if words[:1] == ["lab"] else words)
    if others and "takes_others" not in options:
        parser.error(f"unrecognised arguments: {' '.join(others)}")
    options.others = others
    try:
        output.check_output(options)
        status: int = options.run(options)
        sys.stdout.flush()
    except BvmError as error:
        output.complain(error)
        return 2
    except MemoryError:
        print("bvmsym: This needs more memory than is free. Use a smaller problem.", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    return status
