"""Proposition 3 and Lemma 2.

In Example 3 the posterior of v is N(ξ + 2σ/γ², 1) × N(0, 1), cut to v₁ ≥ -εv₀/√2, with ε = σ/γ, to within O(ε²).
A corrected distance is that between two Normal laws, and the mass that this tilt of the bound moves.
"""

import math
from functools import partial

import numpy as np

from bvmsym.laws.estimate import Estimate
from bvmsym.paper.bound.constants import Setup, constants
from bvmsym.paper.bound.envelopes import envelopes
from bvmsym.paper.claim import Claim, formula
from bvmsym.paper.measured import bound, distance, posterior
from bvmsym.paper.problems import EXAMPLES
from bvmsym.paper.values import Approximately, AtLeast, AtMost, Near

THREE = EXAMPLES["example-3"]
POINT = np.array([1.0, 0.0])
FOLDED_MEAN = math.sqrt(2 / math.pi / math.e) + math.erf(1 / math.sqrt(2))
"""E|N(1, 1)|."""


def _has_room(names: tuple[str, ...], blocks: tuple[int, ...]) -> bool:
    """Whether Uₖx* is other than zero in any of those examples, so that a positive δₖ fits below it."""
    analyses = [EXAMPLES[name].geometry for name in names]
    return any(not (a.transform.rows[k] @ a.solution.x_star).is_zero() for a in analyses for k in blocks)


def _printed_lower_envelope() -> float:
    setup = Setup(posterior(THREE, 1e-6, 1e-3, 0))
    return float(envelopes(setup, constants(setup, setup.scales * [2, 2, 0, 0]), POINT, as_printed=True)[0])


CLAIMS = [
    Claim(
        "proposition-3/boundary-conditions",
        "Proposition 3",
        "some $δₖ > 0$ is at most $‖Uₖx*‖$, for $k = 2, 3$",
        True,
        partial(_has_room, ("example-2.1", "example-4a", "example-4b", "example-5"), (2, 3)),
        "false",
        note="$U₂x*$ and $U₃x*$ are always zero, so the side conditions cannot be met when $p₂ + p₃ > 0$.",
        witness=EXAMPLES["example-2.1"].code + "print(d.bound(1e-6, 1e-3))",
        finding="Its side conditions cannot be met when $p₂ + p₃ > 0$.",
        corrected=False,
    ),
    Claim(
        "proposition-3/first-condition",
        "Proposition 3",
        "some $δ₁ > 0$ is below $‖U₁x*‖$",
        True,
        partial(_has_room, ("example-2.2", "example-4a"), (1,)),
        "false",
        note="$U₁x*$ is zero in Example 2.2, which is an interior case.",
        witness=EXAMPLES["example-2.2"].code + "print(d.paper.U[1] * d.x_star)",
        corrected=False,
    ),
    Claim(
        "proposition-3/bound",
        "Proposition 3",
        "distance in Example 3, with the printed $a₀$",
        lambda: AtMost(bound(THREE, 1e-6, 1e-3, 0).value),
        partial(distance, THREE, 1e-6, 1e-3, 0, as_printed=True),
        "false",
        "numerical",
        note="At $σ = 10⁻⁶$ and $γ = 10⁻³$, with empty blocks and index sets left out. Both are in total variation.",
        witness=THREE.code
        + "print(d.bound(1e-6, 1e-3).value, d.posterior(1e-6, 1e-3).mean()[0])  # the printed a0 is -2",
        corrected=Approximately(math.erf(math.sqrt(2)) + 1e-3 * math.exp(-2) / (math.pi * math.sqrt(2)), 1e-6),
    ),
    Claim(
        "proposition-3/rho",
        "Proposition 3",
        "that distance with $a₀$ mended, for $c = 0$",
        lambda: AtMost(bound(THREE, 1e-9, 1e-3, 1).value),
        partial(distance, THREE, 1e-9, 1e-3, 1, c=0),
        "false",
        "numerical",
        note="At $σ = 10⁻⁹$ and $γ = 10⁻³$. The gap $ρ$ between $a₀$ and its value at finite $σ$ needs a term of its "
        "own.",
        witness=THREE.code + "print(d.bound(1e-9, 1e-3, xi=1).value, d.distance(1e-9, 1e-3, xi=1, c=0))",
        corrected=Approximately(math.erf(1e-3 / math.sqrt(2)) + 1e-6 * FOLDED_MEAN / (2 * math.sqrt(math.pi)), 2e-7),
    ),
    Claim(
        "lemma-2/linear-term",
        "Lemmas 2 and 3",
        "exponent in Example 3 at $v = (1, 0)$",
        lambda: AtLeast(formula(_printed_lower_envelope, Near(1 / 2 + 2, 0.01))()),
        lambda: Estimate(float(posterior(THREE, 1e-6, 1e-3, 0).exponent.value(POINT)), 1e-9),
        "false",
        "numerical",
        note="The term linear in $v₀$ needs a plus sign. This is the source of the sign of $a₀$.",
        witness=THREE.code + "print(d.bound(1e-6, 1e-3).envelopes([1, 0], as_printed=True))\n"
        "print(d.lambdify().posterior_exponent([1, 0], 1e-6, 1e-3))",
        corrected=Approximately(1 / 2 - 2 + 1e-6 / 4, 1e-8),  # v₀²/2 - 2cv₀ + (σ/γ)²v₀²/4
    ),
]
