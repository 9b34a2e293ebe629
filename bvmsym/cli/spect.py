"""`bvmsym spect`."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from bvmsym.api.tomography import synthetic_scan
from bvmsym.cli import output
from bvmsym.cli.output import Commands
from bvmsym.inputs import caps
from bvmsym.inputs.files.saving import check_free, make_folder, save
from bvmsym.inputs.size import check_float_size


def register(commands: Commands) -> None:
    parser = commands.add_parser("spect", help="run the paper's tomography study on a synthetic phantom")
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path("bvmsym-spect"), metavar="DIR", help="for the figures"
    )
    parser.add_argument("--size", type=int, default=48, help="pixels along a side; 48 by default")
    parser.add_argument("--angles", type=int, default=64, help="64 by default")
    parser.add_argument("--counts", type=float, default=63_000, help="expected in all; 63000 by default")
    parser.add_argument("--gamma", type=float, default=25, help="the prior's scale; 25 by default")
    parser.add_argument("--delta", type=float, default=8, help="where log cosh turns linear; 8 by default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--exposures", type=float, nargs="+", metavar="T", help="also study accuracy, as in 1 10 100")
    parser.add_argument("--force", action="store_true", help="replace figures that exist")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    scan = synthetic_scan(options.size, options.angles, options.counts, options.gamma, options.delta, options.seed)
    derivable = scan.model.p * max(scan.model.n, scan.model.p) <= caps.FLOAT_ENTRIES
    names = ["figure-2", *["kinds"] * derivable, *["accuracy"] * bool(options.exposures)]
    paths = {name: options.folder / f"{name}.png" for name in names}
    make_folder(options.folder)
    for path in paths.values():
        check_free(path, options.force)

    def keep(name: str, figure: Any) -> None:
        save(paths[name], partial(figure.savefig, dpi=130), options.force)
        print(f"Wrote {paths[name]}.", flush=True)

    if options.exposures:
        check_float_size(scan.model.n, scan.model.p)
    output.say(f"A synthetic phantom: {repr(scan).strip('<>')}.")
    print(f"The MAP's KKT residual is {scan.posterior.find_map().kkt_residual:.1g} standard deviations.\n")
    print(scan.regions("tissue" if "tissue" in scan.masks else None), flush=True)
    keep("figure-2", scan.plot())
    if derivable:
        d = scan.derivation
        doubt = " A rank is numerically ambiguous." * d.margins.rank_is_ambiguous
        print(f"In floats, the paper's dimensions are {d.paper.dims}, and the true ones {d.limit.dims}.{doubt}")
        keep("kinds", scan.plot_kinds())
    else:
        print("The map of kinds is left out: it needs a derivation, which is past its size limit.")
    if options.exposures:
        print(study := scan.accuracy(options.exposures, options.seed))
        keep("accuracy", study.plot())
    return 0
