"""Section 4.3 and Lemma 5: the multipliers, the matrices U and V, and the support."""

from functools import cache, partial
from itertools import product

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.quadratic import residual
from bvmsym.errors import NoConstructionError
from bvmsym.laws.chi import Chi
from bvmsym.laws.normal import Normal
from bvmsym.model.model import Model
from bvmsym.model.priors.quadratic import GaussianPrior
from bvmsym.model.random_problems import random_problem
from bvmsym.paper.claim import Claim, Condition, formula
from bvmsym.paper.problems import EXAMPLES, IMPORT, Example
from bvmsym.paper.quantities import entries, true_law
from bvmsym.paper.sections.transforms import conditions_15, formula_21, lemma_5
from bvmsym.paper.values import AtMost, Support, Tally
from bvmsym.theory.atlas.chart import chart
from bvmsym.theory.blocks import coordinate_symbols
from bvmsym.theory.derivation import derive
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.problem import pose

INNER = Example("", [[1, 1, 1, 1], [1, 1, 0, 0]], "poisson", [1, 3, 1, 1], [0, 0, 1, 1])
IDENTITY = Example("", [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "poisson", [0, 0, 0], [1, 0, 0])
SINGULAR_V = [[[1], [0], [0]], None, [[0, 1], [1, 1], [0, 0]], None]
PRESSED_WEDGE = Example("", [[1, 1], [0, 1]], "poisson", [-1, -1], [0, 0])
SQUARE = Example("", [[1, 1], [1, 2]], "poisson", [0, 0], [1, 0])
WITH_ZETA = ("example-2.1", "example-4b", "example-5")
alpha, beta = sympy.symbols("alpha beta", positive=True)
v21, v22 = coordinate_symbols("v", (0, 0, 2, 0))
WEDGE = Support((v21 - v22, v22))
"""The image of the orthant under v₂ = (x₁ + x₂, x₂)."""


@cache
def _random_cases() -> list[Geometry]:
    return [derive(pose(*random_problem(3 + seed % 5, seed, n=1 + seed % 3))).geometry for seed in range(20)]


def _obeys_15(geometry: Geometry) -> bool:
    try:
        conditions = conditions_15(geometry, geometry.transform.V.blocks)
    except NoConstructionError:
        return False
    return conditions.hold and conditions.invertible


def _has_largest_widths(geometry: Geometry) -> bool:
    """Whether (16) gives the largest blocks that (15) allows, found from its null spaces by SymPy."""
    truth = geometry.truth
    A, zeta = truth.model.A.to_sympy(), geometry.orthant_zeta.to_sympy()
    level = A[np.flatnonzero(truth.Z).tolist(), :].nullspace()
    p0 = (A * sympy.Matrix.hstack(*level)).rank() if level else 0
    p1 = len(A.col_join(zeta.T).nullspace())
    return geometry.construction.dims == (p0, p1, A.cols - len(level), len(A.nullspace()) - p1)


def _zero_means_in_Z0() -> int:
    return int((~SQUARE.geometry.truth.predictor[SQUARE.geometry.construction.Z0].nonzero_rows()).sum())


def _projected_gradient(example: Example) -> sympy.Expr:
    geometry = example.geometry
    if (geometry.faces.levels % 2).any():
        raise ValueError("x* is not inside the solution set")
    left = residual(geometry.solution.grad_g, geometry.truth.model.A.T)
    return entries(left.T @ left)


def _rank_under_15() -> int:
    A = IDENTITY.geometry.truth.model.A
    conditions = conditions_15(
        IDENTITY.geometry, [A.zeros(3, 0) if V is None else Matrix.of(A.field, V) for V in SINGULAR_V]
    )
    if not conditions.hold:
        raise ValueError("the witness does not meet (15)")
    return conditions.rank


def _image(example: Example) -> Support:
    """Of the orthant under U, where x* = 0 and every coordinate is in block 2."""
    transform = example.geometry.transform
    return Support(tuple(transform.V.blocks[2].times(transform.law.u)))


def _image_under_item_3() -> Support:
    geometry = PRESSED_WEDGE.geometry
    # ζ = ∇g with λ = 0 solves (14), and is positive, so S = S* and |S| = p₂ + p₃.
    if not (
        (geometry.solution.grad_g.signs() > 0).all() and geometry.truth.Z.all() and geometry.construction.dims[2] == 2
    ):
        raise ValueError("the witness does not meet the conditions of item 3")
    return _image(PRESSED_WEDGE)


def _general_U3() -> Tally:
    """Against ((β - α)₊, (α - β)₊), in each case of the atlas."""
    cases = chart(Model([[1, 1]], "poisson", GaussianPrior([alpha, beta])), [0, 0], None).cases
    return Tally.of(
        tuple(case.outcome.geometry.multipliers.zeta.to_sympy())  # type: ignore[union-attr]
        == tuple(gap if gap.xreplace(case.point) > 0 else 0 for gap in (beta - alpha, alpha - beta))
        for case in cases
    )


@cache
def _lemma_5_failures() -> list[bool]:
    """For each 2 × 2 matrix of -1, 0 and 1 on which the lemma fails with S = {1}, whether it is invertible."""
    results = (lemma_5(np.reshape(values, (2, 2)), [0]) for values in product((-1, 0, 1), repeat=4))
    return [result.invertible for result in results if result.criterion != result.bijection]


def _by_21(name: str, k: int, corrected: bool = False) -> tuple[sympy.Expr, ...]:
    return tuple(formula_21(EXAMPLES[name].geometry, corrected)[k])


def _inverted(name: str, k: int) -> tuple[sympy.Expr, ...]:
    return tuple(EXAMPLES[name].geometry.transform.V.to_sympy(k))


CLAIMS = [
    Claim(
        "example-4/U3",
        "Example 4, any α and β",
        "cases with the printed $U₃$",
        Tally(3, 3),
        _general_U3,
        evidence="exact identity",
    ),
    Claim(
        "equation-12/interior",
        "Equation (12)",
        "squared length of the projected $∇g$",
        0,
        partial(_projected_gradient, INNER),
        "conditional",
        condition=Condition("$x* > 0$", partial(_projected_gradient, EXAMPLES["example-2.2"])),
        note="A point inside the solution set can still lie on the orthant's boundary. The projection meant is on the "
        "range of $Aᵀ$.",
        witness=INNER.code + "print(d.x_star.T, d.kkt.zeta.T)",
        corrected=2,  # at x* = (0, 0, 1, 1) it is (1, -1, 0, 0)
    ),
    Claim(
        "equation-14/multipliers",
        "Equation (14)",
        "degrees of freedom in $ζ$",
        0,
        lambda: EXAMPLES["example-5"].geometry.multipliers.zeta_moves.width,
        "conditional",
        condition=Condition(
            "the binding constraints are independent of $A$",
            lambda: EXAMPLES["example-2.1"].geometry.multipliers.zeta_moves.width,
        ),
        note="$S$ and $U₃$ depend on $ζ$, so a choice must be fixed. The least sum reproduces every printed value.",
        witness=EXAMPLES["example-5"].code + "print(d.kkt.zeta_is_unique)",
        corrected=1,  # ζ = (2 + t, t, 0, 1)
    ),
    Claim(
        "equation-16/dimensions",
        "Equation (16)",
        "cases whose $pₖ$ are the largest widths that (15) allows",
        Tally(20, 20),
        lambda: Tally.of(map(_has_largest_widths, _random_cases())),
    ),
    Claim(
        "lemma-1/rank",
        "Lemma 1",
        "rank of a $V$ that meets (15)",
        3,
        _rank_under_15,
        "false",
        note="The lemma also needs $A_Z V₂$ to have rank $p₂$. That is automatic when $p₂ ≤ 1$, and for $V = U⁻¹$.",
        witness=IDENTITY.code + f"print(d.paper.check_conditions({SINGULAR_V}))",
        corrected=2,  # no column has a third entry
    ),
    Claim(
        "definition-1/exists",
        "Definition 1",
        "$Z₂$ exists",
        True,
        lambda: EXAMPLES["empty-image"].geometry.construction.obstacle is None,
        "false",
        note="It exists only when the rows of $A_Z$ generate a simplicial cone. Carathéodory's theorem gives a basis "
        "for "
        "each row, but not one for all. The row and column sums of an empty 2 × 2 image have none.",
        witness=EXAMPLES["empty-image"].code + "print(d.paper.verdict)",
        finding="$Z₂$ need not exist, so $U$ cannot always be built.",
        corrected=False,  # four extreme rays, of rank 3
    ),
    Claim(
        "proposition-2/conditions",
        "Proposition 2(1)",
        "$U⁻¹$ meets (15)",
        True,
        lambda: all(map(_obeys_15, [*_random_cases(), EXAMPLES["empty-image"].geometry])),
        "conditional",
        condition=Condition(
            "$Z₂$ exists", lambda: all(_obeys_15(a) for a in _random_cases() if not a.construction.obstacle)
        ),
        note="$U₃$ must also be left out when $p₃ = 0$.",
        witness=EXAMPLES["empty-image"].code + "print(d.paper)",
        corrected=False,
    ),
    Claim(
        "equation-21/V3",
        "Equation (21)",
        "examples whose $V₃$ it gives",
        Tally(3, 3),
        lambda: Tally.of(_by_21(name, 3) == _inverted(name, 3) for name in WITH_ZETA),
    ),
    Claim(
        "equation-21/V0",
        "Equation (21)",
        "$V₀$ in Example 5",
        formula(partial(_by_21, "example-5", 0), tuple(sympy.Rational(k, 52) for k in (13, 5, 15, 19))),
        partial(_inverted, "example-5", 0),
        "false",
        note="The projector should be $I − P_ζ − P̃$, for $V₂$ too, and $P̃$ lacks a transpose. It matters only when "
        "$p₃ = 1$, and is probably a misprint: the examples print the right values.",
        witness=EXAMPLES["example-5"].code + "print(d.paper.formula_21(corrected=False)[0].T, d.paper.V[0].T)",
        corrected=tuple(sympy.Rational(k, 5) for k in (-1, 1, 3, 2)),  # as Example 5 prints it
    ),
    Claim(
        "proposition-2/product",
        "Proposition 2(3)",
        "image of the domain",
        Support((v21, v22)),
        _image_under_item_3,
        "false",
        note="Sums of non-negative unknowns can obey further inequalities. The product law puts half its mass outside.",
        witness=PRESSED_WEDGE.code + "print(d.paper.verdict, d.distance(1e-6, 1e-3, law='paper'))",
        corrected=WEDGE,
    ),
    Claim(
        "proposition-2/support",
        "Proposition 2(4)",
        "$V*$ for the wedge",
        formula(
            lambda: Support(EXAMPLES["wedge"].geometry.transform.law.inequalities(sympy.S.Zero)), Support((v21, v22))
        ),
        partial(_image, EXAMPLES["wedge"]),
        "false",
        note="The formula drops the bounds that only $V₂$ moves.",
        witness=EXAMPLES["wedge"].code + "print(d.paper.support(0), d.paper.V[2])",
        finding="$V*$ can be larger than the posterior's support.",
        corrected=WEDGE,
    ),
    Claim(
        "proposition-2/collapsed",
        "Proposition 2(4)",
        "law of $v₀$ in a Gaussian corner",
        Normal(sympy.S.Zero, sympy.S.One),
        lambda: true_law(EXAMPLES["gaussian-corner"].geometry, 0, sympy.S.Zero, (sympy.S.Zero,)),
        "false",
        note="Once $v₁$ collapses, the bounds pass to $v₀$, and the cone's width weighs its density.",
        witness=EXAMPLES["gaussian-corner"].code + "print(d.functional([1, 1]))",
        corrected=Chi(2, sympy.S.One),  # v₀ exp(-v₀²/2)
    ),
    Claim(
        "equation-22/S0",
        "After equation (22)",
        "size of $S₀$",
        lambda: AtMost(formula(_zero_means_in_Z0, 0)()),
        lambda: len(SQUARE.geometry.transform.sets[0]),
        "false",
        note="An unknown can lie on its bound while every mean is positive.",
        witness=SQUARE.code + "print(d.paper.S0, d.paper.Z0 & d.kkt.Z_star)",
        corrected=1,  # x₂ = 0, and V₀ = A⁻¹ moves it
    ),
    Claim(
        "lemma-5/bijection",
        "Lemma 5",
        "failures among 81 matrices",
        0,
        lambda: len(_lemma_5_failures()),
        "conditional",
        condition=Condition("$V$ is invertible", lambda: sum(_lemma_5_failures())),
        note="The criterion says nothing of the rows outside $S$.",
        witness=IMPORT + "print(bvm.lemma_5([[1, 0], [0, 0]], S=[0]))",
        corrected=3,  # the rows (1, 0) and (k, 0)
    ),
]
