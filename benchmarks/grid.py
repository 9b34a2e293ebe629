"""Every public call over a grid of families, priors, domains and sizes. It prints the ten slowest. It needs `fork`.

Usage: grid.py [--calls derive,print] [--sizes small,medium] [--every 5] [--first 0] [--limit 10] [--all]
Calls on one problem run in order in one process, as in a notebook, so each pays for what no earlier one has done.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

os.environ |= {"OMP_NUM_THREADS": "1", "TQDM_DISABLE": "1", "MPLBACKEND": "Agg"}

import numpy as np
from timing import process_seconds

import bvmsym as bvm

FAMILIES = [
    ("gaussian", "identity"), ("poisson", "identity"), ("poisson", "log"), ("binomial", "logit"),
    ("binomial", "probit"), ("gamma", "identity"), ("gamma", "log"),
]  # fmt: skip
PRIORS = ["gaussian", "log-cosh", "laplace", "entropy", "quartic", "total-variation", "gamma"]
DOMAINS = ["orthant", "box", "reals", "simplex", "monotone"]
SIZES = {"small": [(4, 3), (2, 3)], "medium": [(30, 10), (6, 12)], "large": [(2000, 50), (25, 50)]}


def problem(family: tuple[str, str], prior: str, domain: str, n: int, p: int) -> dict[str, Any]:
    """As a problem file has it. The truth has zeros, and the entries of A have one decimal."""
    rng = np.random.default_rng([n, p])
    A = rng.integers(1, 10, (n, p)) * (rng.random((n, p)) < 3 / p**0.7)
    A[rng.integers(n, size=p), np.arange(p)] = A[:, 0] = 1
    x = rng.integers(1, 4, p) * ((rng.random(p) < 0.7) | (prior == "entropy") | (np.arange(p) == 0))
    x = np.sort(np.maximum(x, np.arange(p) == 1)) + 1 if domain == "monotone" else x
    formulas = {"entropy": "x{0}*log(x{0})", "quartic": "(x{0}-1)^4+x{0}^2"}
    tables = {"gaussian": {"x0": [1] * p}, "gamma": {"alpha": 2, "rate": 1}}
    return {
        "A": (A / 10).tolist(),
        "noise": {"kind": family[0], "link": family[1]},
        "prior": "+".join(formulas[prior].format(i + 1) for i in range(p))
        if prior in formulas
        else {"kind": prior, **tables.get(prior, {})},
        "domain": {"kind": "box", "lower": 0, "upper": 3} if domain == "box" else domain,
        "x_true": [f"{value}/{x.sum() if domain == 'simplex' else 2}" for value in x],
    }


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(own)}" for key, own in value.items()) + "}"
    return json.dumps(value)


def command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "bvmsym", *map(str, arguments)], capture_output=True, check=False)


def calls(path: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    made: dict[str, Any] = {}
    yield "derive", lambda: made.update(d=bvm.load(path))
    d = made["d"]
    x, w, stored = np.array(d.x_star, dtype=float).ravel(), np.eye(d.model.p, dtype=int)[0], path.with_suffix(".json")
    yield "print", lambda: str(d)
    yield "latex", d.to_latex
    yield "html", d.to_html
    yield "factors", lambda: repr(d.limit.factors())
    yield "exponent", lambda: d.limit.exponent
    yield "paper", lambda: (d.paper.dims, d.paper.V, d.paper.verdict)
    yield "assumptions", lambda: str(d.assumptions)
    yield "certificate", lambda: d.certificate
    yield "functional", lambda: d.functional(w, c=1).interval()
    yield "limit mean", lambda: d.limit.at(c=1).mean()
    yield "limit draws", lambda: d.limit.at(c=1).rvs(1000)
    yield "json", lambda: stored.write_text(json.dumps(d.to_json()))
    yield "marking", lambda: str(d.check(x_star=list(d.x_star)))
    yield "prediction", lambda: d.predicted_distance(0.01, 0.1)
    yield "distance", lambda: d.distance(0.01, 0.1)
    yield "figure", d.plot_comparison
    yield "floats", lambda: str(bvm.derive(d.model, x, arithmetic="float"))
    yield "posterior", lambda: made.update(post=bvm.posterior(d.model, bvm.simulate(d.model, x, 0.1), 0.1, 1))
    yield "map", lambda: made["post"].map()
    yield "sample", lambda: made["post"].sample()
    yield "summary", lambda: str(made["post"].summary())
    yield "bvmsym derive", lambda: command("derive", path)
    yield "bvmsym check", lambda: command("check", stored)


def work(path: Path, chosen: list[str], pipe: Any) -> None:
    os.setpgrp()
    try:
        for name, call in calls(path):
            if name in ("derive", "posterior") or name in chosen:
                pipe.send(name)
                began, refusal = time.perf_counter(), ""
                try:
                    call()
                except bvm.BvmError as error:
                    refusal = type(error).__name__
                pipe.send((time.perf_counter() - began, refusal))
    except KeyError:  # the problem was refused, so nothing follows from it
        pass
    pipe.send(None)


def timed(path: Path, chosen: list[str], limit: float) -> Iterator[tuple[float, str, str]]:
    """A call that passes the limit is stopped, and the calls after it begin again in a new process."""
    ours, theirs = multiprocessing.Pipe()
    (child := multiprocessing.get_context("fork").Process(target=work, args=(path, chosen, theirs))).start()
    theirs.close()
    while name := ours.recv():
        if not ours.poll(limit):
            os.killpg(child.pid or 0, 9)
            yield limit, name, "stopped"
            if name != "derive" and name in chosen[:-1]:
                yield from (row for row in timed(path, chosen[chosen.index(name) + 1 :], limit) if row[1] != "derive")
            break
        seconds, refusal = ours.recv()
        yield seconds, name, refusal
    child.join()


def cells(sizes: list[str]) -> Iterator[tuple[tuple[str, str], str, str, int, int]]:
    """Each family meets each prior. The domains take turns, where the prior and the family allow them."""
    for size, (i, family), (j, prior) in product(sizes, enumerate(FAMILIES), enumerate(PRIORS)):
        for k, shape in enumerate(SIZES[size]):
            domain = DOMAINS[(i + 2 * j + 3 * k) % len(DOMAINS)]
            is_positive = prior in ("entropy", "gamma") or family in (FAMILIES[1], FAMILIES[5])
            yield family, prior, "orthant" if is_positive and domain in ("reals", "monotone") else domain, *shape


EVERY_CALL = (
    "derive,print,latex,html,factors,exponent,paper,assumptions,certificate,functional,limit mean,limit draws,json,"
    "marking,prediction,distance,figure,floats,map,sample,summary,bvmsym derive,bvmsym check"
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in {"calls": EVERY_CALL, "sizes": ",".join(SIZES), "every": 5, "first": 0, "limit": 10.0}.items():
        parser.add_argument(f"--{flag}", default=default, type=type(default))
    parser.add_argument("--all", action="store_true", help="print each call that takes a second or more")
    options, rows = parser.parse_args(), []
    unit = process_seconds("-c", "import sympy")
    with tempfile.TemporaryDirectory() as folder:
        for cell in list(cells(options.sizes.split(",")))[options.first :: options.every]:
            (path := Path(folder, "problem.toml")).write_text(
                "".join(f"{key} = {toml(value)}\n" for key, value in problem(*cell).items())
            )
            label = "{0[0]} {0[1]}, {1} prior, {2}, {3} × {4}".format(*cell)
            own = list(timed(path, options.calls.split(","), options.limit))
            rows += [(*row, label) for row in own]
            if options.all and (slow := [f"{name} {time:.1f} {note}" for time, name, note in own if time >= 1]):
                print(f"{label}: {'; '.join(slow)}", flush=True)
    print(f"{len(rows):,} calls. A fresh `import sympy` takes {unit:.2f} s.", end=" ")
    print(f"{sum(row[0] > 10 * unit for row in rows)} took over ten times that. The slowest:")
    for seconds, name, note, label in sorted(rows, reverse=True)[:10]:
        print(f"{seconds:6.1f} s  {name}{note and f' ({note})'}: {label}")
