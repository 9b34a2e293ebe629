"""Section 6: the formulas for SPECT, and their use."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import sympy
from sympy import Rational

from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.programmes.optimise import optimum_of
from bvmsym.algebra.programmes.programme import Programme
from bvmsym.formulas.terms import gradient, hessian
from bvmsym.inputs.reading import Reading
from bvmsym.limit.components import Factorisation
from bvmsym.limit.functional import Marginal
from bvmsym.model.model import Model
from bvmsym.model.priors.markov import LogCoshPrior
from bvmsym.model.priors.quadratic import GaussianPrior
from bvmsym.paper.claim import Claim, Condition, formula
from bvmsym.paper.problems import EXAMPLES, IMPORT
from bvmsym.paper.quantities import entries
from bvmsym.paper.sections.poisson import Pair, bias, section_6_1
from bvmsym.paper.values import Tally
from bvmsym.symbols import c, nu, numbered
from bvmsym.theory.derivation import derive
from bvmsym.theory.problem import pose

FIVE, THREE = EXAMPLES["example-5"], EXAMPLES["example-3"]
FORMULAS = FIVE.code + "print(d.paper.section_6_1())"
LOG_COSH = "model = bvm.Model([[1, 0], [0, 1]], 'poisson', bvm.LogCoshPrior(delta=1))\n"
UNDEFINED = "a division by zero"
X_TRUE = ["1 + log(2)/2", 1]
(xi,) = numbered("xi", 1)


def _pair(name: str) -> Pair:
    return section_6_1(FIVE.geometry)[name]


def _printed(name: str, by_hand: object) -> Callable[[], object]:
    return formula(lambda: UNDEFINED if (value := _pair(name).printed).has(sympy.nan) else entries(value), by_hand)


def _derived(name: str) -> Any:
    return entries(_pair(name).derived)


@cache
def _log_cosh() -> Pair:
    return section_6_1(derive(pose(Model([[1, 0], [0, 1]], "poisson", LogCoshPrior(delta=1)), X_TRUE)).geometry)["B"]


def _flat_directions(edges: list[tuple[int, int]]) -> int:
    model = Model([[1] * 4], "poisson", LogCoshPrior(edges=edges))
    return hessian(model.prior.terms(Reading(), model.x), model.rational.A.zeros(4)).null_space.width


def _weighted_x_star() -> tuple[sympy.Expr, ...]:
    """x0 = 0 and x_true = (1, 1) both have no part in the null space of A."""
    return entries(
        derive(
            pose(Model([[1, 1]], "gaussian", GaussianPrior([0, 0], [[1, 0], [0, 2]])), [1, 1])
        ).geometry.solution.x_star
    )


def _law_outside_S() -> str:
    geometry = THREE.geometry
    if geometry.boundary.S:
        raise ValueError("S is not empty")
    form = Marginal(
        Factorisation(geometry.limit, sympy.S.Zero, (sympy.S.Zero,)), Matrix.of(geometry.faces.rows.field, [0, 1])
    ).form
    return "unnamed" if form is None else form.name


def _zeros_of_the_map() -> frozenset[int]:
    """For Y = 1 - σ, with σ = 1e-4 and γ = 0.1. The MAP minimises ½|Ax - Y|² + νg."""
    model = THREE.model.rational
    A, (Y, weight) = (
        model.A,
        (Matrix.of(model.field, [value]) for value in (Rational(9999, 10**4), Rational(1, 10**6))),
    )
    assert model.P is not None
    q = gradient(model.g, A.zeros(2)) * weight - A.T @ Y
    x = optimum_of(Programme(A.T @ A + model.P * weight, q, A[:0], Y[:0], model.C, model.d)).x
    return frozenset((np.flatnonzero(~x.nonzero_rows()) + 1).tolist())


CLAIMS = [
    Claim(
        "section-6.1/gradient",
        "Section 6.1",
        "$∇f$ in Example 5",
        _printed("grad_f", (1, 1, 0, 0)),
        partial(_derived, "grad_f"),
    ),
    Claim("section-6.1/a", "Section 6.1", "$a$ in Example 5", _printed("a", 1), partial(_derived, "a")),
    Claim(
        "section-6.1/a-y",
        "Section 6.1",
        "$a_y$ in Example 5",
        _printed("a_y", 1),
        partial(_derived, "a_y"),
        "conditional",
        condition=Condition("$ν → 0$", lambda: _derived("a_y").subs(nu, 0)),
        note="By (27) they differ by $νV₂ᵀ∇g$, and by the noise in the other rows. The value is for exact data.",
        witness=FORMULAS,
        corrected=1 - nu,  # V₂·∇g = (3, 7, -4, -6)·(-1, -3, -2, -1)/10
    ),
    Claim(
        "section-6.1/hessian",
        "Section 6.1",
        "$B₁₂$ and $B₂₁$ for $δ = 1$, $x₁ − x₂ = (log 2)/2$",
        formula(lambda: tuple(map(sympy.simplify, _log_cosh().printed[1:3])), (Rational(-4, 9), Rational(-16, 9))),
        lambda: tuple(map(sympy.simplify, _log_cosh().derived[1:3])),
        "false",
        note="Each term lacks the factor $exp(2(xₛ − xₜ)/δ)$, without which the matrix is not even symmetric.",
        witness=IMPORT + LOG_COSH + f"print(bvm.derive(model, {X_TRUE}).paper.section_6_1()['B'])",
        corrected=(Rational(-8, 9), Rational(-8, 9)),  # -sech²(log 2/2)
    ),
    Claim(
        "section-6.1/Omega",
        "Section 6.1",
        "$Ω₀₀$ in Example 5",
        _printed("Omega00", UNDEFINED),
        partial(_derived, "Omega00"),
        "misprint",
        note="The sum is over the rows outside $Z$, whose means are positive.",
        witness=FORMULAS,
        corrected=Rational(1, 2),  # A₁V₀ = 1 and y₁ = 2
    ),
    Claim(
        "section-6.1/a0",
        "Section 6.1",
        "$a₀$ in Example 5",
        _printed("a0", 2 * xi - 4 * c),
        partial(_derived, "a0"),
        "false",
        note="Each $ξⱼ$ must be divided by $√yⱼ$, and the prior's term needs a minus sign.",
        witness=FORMULAS,
        corrected=sympy.sqrt(2) * xi + 4 * c,
    ),
    Claim(
        "section-6.1/null-space",
        "Section 6.1",
        "dimension of the null space of $B$",
        1,
        partial(_flat_directions, [(0, 1), (2, 3)]),
        "conditional",
        condition=Condition("the graph is connected", partial(_flat_directions, [(0, 1), (2, 3), (0, 2), (1, 3)])),
        note="A pixel grid is connected, so the paper's use of it stands.",
        witness=IMPORT + "model = bvm.Model([[1, 1, 1, 1]], 'poisson', bvm.LogCoshPrior(edges=[(0, 1), (2, 3)]))\n"
        "print(model.lambdify().hess_g([0, 0, 0, 0]))",
        corrected=2,  # a constant on each of two parts
    ),
    Claim(
        "section-6.2/row-space",
        "Section 6.2",
        "examples with no error in the row space",
        Tally(len(EXAMPLES), len(EXAMPLES)),
        lambda: Tally.of(not any(bias(example.geometry).seen) for example in EXAMPLES.values()),
    ),
    Claim(
        "section-6.2/recovery",
        "Section 6.2",
        "$x*$ when the null parts of $x₀$ and $x_true$ agree",
        (1, 1),
        _weighted_x_star,
        "false",
        note="The condition is that $B(x_true − x₀)$ have no part in the null space. The printed one is that for $B "
        "= I$.",
        witness=IMPORT + "model = bvm.Model([[1, 1]], 'gaussian', bvm.GaussianPrior([0, 0], B=[[1, 0], [0, 2]]))\n"
        "print(bvm.derive(model, [1, 1]).bias)",
        corrected=(Rational(4, 3), Rational(2, 3)),  # x₁ = 2x₂ on x₁ + x₂ = 2
    ),
    Claim(
        "section-6.3/normal",
        "Section 6.3",
        "law of $x₂$ in Example 3, where $S$ is empty",
        "Normal",
        _law_outside_S,
        "false",
        note="An unknown in $S*$ but not in $S$ can be half-normal, or exponential as $x₂$ is in Example 5.",
        witness=THREE.code + "print(d.kkt.S, d.functional([0, 1]))",
        finding="Weights that avoid $S$ do not make a functional normal.",
        corrected="half-normal",
    ),
    Claim(
        "section-6.3/map",
        "Section 6.3",
        "$S$ in Example 3, read from the MAP's zeros",
        formula(_zeros_of_the_map, frozenset({2})),
        lambda: frozenset((np.flatnonzero(THREE.geometry.multipliers.zeta.nonzero_rows()) + 1).tolist()),
        "false",
        note="Noise puts the MAP on a bound that the prior does not press on about half the time.",
        witness=THREE.code + "print(bvm.posterior(model, y=[0.9999], sigma=1e-4, gamma=0.1).map(), d.kkt.S)",
        corrected=frozenset(),  # ∇g = -2Aᵀ, so ζ = 0
    ),
]
