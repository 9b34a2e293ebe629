"""Sections 5.2, 5.3 and 5.5: Theorems 1 and 2."""

import math
from functools import partial

import sympy

from bvmsym.errors import OtherOrderError
from bvmsym.limit.components import Factorisation
from bvmsym.model.model import Model
from bvmsym.paper.claim import Claim, Condition, formula
from bvmsym.paper.measured import distance
from bvmsym.paper.problems import EXAMPLES, IMPORT, Example
from bvmsym.paper.quantities import true_law
from bvmsym.paper.values import Approximately, Near, gamma_law
from bvmsym.symbols import c, numbered
from bvmsym.theory.blocks import DATA_CURVATURE
from bvmsym.theory.derivation import derive
from bvmsym.theory.problem import pose

TRIPLE = Example("", [[1, 1, 1]], "gaussian", [4, 2, 2], [1, 0, 0])
ONE = Example("", [[1]], "gaussian", [0], [1])
REGULAR = ("example-2.1", "example-2.2", "example-3")
(xi,) = numbered("xi", 1)


def _quartic_is_curved() -> bool:
    try:
        derive(pose(Model([[1, 1]], "gaussian", "(x1 - x2)^4"), [1, 0]))
    except OtherOrderError:
        return False
    return True


def _printed_a0() -> sympy.Expr:
    """Ω₀₀⁻¹[V₀ᵀ∇f_Y/σ + cV₀ᵀ∇g], whose bracket is the slope of the exponent."""
    law = EXAMPLES["example-3"].geometry.transform.law
    return sympy.expand(law.curvatures[DATA_CURVATURE].inverse().times(law.linear)[0])


def _mean(example: Example, k: int, c_value: sympy.Expr = c) -> sympy.Expr:
    return true_law(example.geometry, k, c_value).exact_mean  # type: ignore[union-attr]


def _worst_distance(as_printed: bool) -> float:
    return max(distance(EXAMPLES[name], 1e-8, 1e-4, 1, as_printed=as_printed) for name in REGULAR)


def _singular_distance() -> int:
    """A law on a set of no volume is at distance 1 from any density."""
    law = EXAMPLES["example-4a"].geometry.transform.law
    return int(sum(component.size for component in Factorisation(law, c, law.xi).components) < len(law.u))


CLAIMS = [
    Claim(
        "section-5.2/definite",
        "Section 5.2",
        "$B₁₁$ is positive definite",
        True,
        _quartic_is_curved,
        "false",
        note="Conditions (15) involve first derivatives only. For $g = (x₁ − x₂)⁴$ the minimum is unique and $B₁₁ = "
        "0$.",
        witness=IMPORT + "try:\n    bvm.derive(bvm.Model([[1, 1]], 'gaussian', '(x1 - x2)^4'), [1, 0])\n"
        "except bvm.OtherOrderError as error:\n    print(error)",
        corrected=False,  # x* = (½, ½), where every second derivative of g is zero
    ),
    Claim(
        "theorem-1/a0",
        "Theorem 1",
        "$a₀$ in Example 3",
        formula(_printed_a0, -xi - 2 * c),
        partial(_mean, EXAMPLES["example-3"], 0),
        "false",
        note="The mode of a quadratic lies against its slope, so the formula needs a minus sign.",
        witness=EXAMPLES["example-3"].code + "print(d.posterior(sigma=1e-8, gamma=1e-4, xi=1).mean()[0])",
        finding="The centre $a₀$ has the wrong sign.",
        corrected=xi + 2 * c,
    ),
    Claim(
        "theorem-1/regular",
        "Theorem 1",
        "worst distance in Examples 2 and 3 at $σ = 10⁻⁸$",
        Near(0, 1e-3),
        partial(_worst_distance, as_printed=True),
        "conditional",
        "numerical",
        Condition("$a₀$ is mended", partial(_worst_distance, as_printed=False)),
        "Where $V*$ has full dimension and is the real support, the mended theorem is right.",
        EXAMPLES["example-3"].code + "print(d.convergence(c=1, xi=1))",
        corrected=Approximately(math.erf(4 / math.sqrt(2)), 1e-6),  # between N(4, 1) and N(-4, 1), in Example 2.1
    ),
    Claim(
        "theorem-1/degenerate",
        "Theorem 1",
        "limit of the distance in Example 4",
        0,
        _singular_distance,
        "false",
        note="The posterior has a density and a collapsed $μ*$ has none, so their total variation is 1 at every $σ$.",
        witness=EXAMPLES["example-4a"].code + "print(d.distance(1e-6, 1e-3, law='paper'))",
        finding="Where $V*$ collapses, the posterior does not approach $μ*$.",
        corrected=1,
    ),
    Claim(
        "theorem-1/marginal",
        "Theorem 1",
        "law of $v₃$ with two pressed bounds",
        gamma_law(1),
        lambda: true_law(TRIPLE.geometry, 3),
        "false",
        note="Even one coordinate at a time the law is wrong: each collapsed direction adds one to a Gamma's shape.",
        witness=TRIPLE.code + "print(d.functional(d.paper.U[3]))",
        corrected=gamma_law(2),  # v₃ = x₂ + x₃, of two independent Exp(1)
    ),
    Claim(
        "theorem-1/classical",
        "After Theorem 1",
        "centre in an identifiable interior case",
        xi,
        partial(_mean, ONE, 0),
        "conditional",
        condition=Condition("$c∇g = 0$", partial(_mean, ONE, 0, sympy.S.Zero)),
        note="A prior that tightens as fast as $γ² = σ/c$ keeps its pull in the limit.",
        witness=ONE.code + "print(d.functional([1], c=1))",
        corrected=xi - c,  # v₀²/2 - ξv₀ + cv₀
    ),
    Claim(
        "theorem-2/limit",
        "Theorem 2",
        "limit of the posterior mean of $v₂$ in Example 4",
        1,
        partial(_mean, EXAMPLES["example-4a"], 2),
        "false",
        note="The theorem inherits the errors in $μ*$. With the true limit in its place, the estimators agree.",
        witness=EXAMPLES["example-4a"].code + "print(d.posterior(1e-6, 1e-3).functional([1, 1]).mean())",
        finding="Bayes estimators inherit those errors.",
        corrected=2,  # the mean of Gamma(2, 1)
    ),
    Claim(
        "theorem-2/quadratic",
        "After Theorem 2",
        "limit of the posterior mean of $v₁$",
        0,
        partial(_mean, EXAMPLES["example-3"], 1),
        "conditional",
        condition=Condition("$V*$ truncates nothing", partial(_mean, EXAMPLES["example-2.2"], 1)),
        note="In Example 3, $v₁$ is half-normal. The entry for $v₀$ also needs the mended $a₀$.",
        witness=EXAMPLES["example-3"].code + "print(d.limit.at().estimate('mean'))",
        corrected=sympy.sqrt(2 / sympy.pi),
    ),
]
