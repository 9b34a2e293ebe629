"""Sections 2 to 4.2: the priors, the families and the Gaussian case."""

import numpy as np
import sympy

from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.formulas.convexity import is_convex
from bvmsym.inputs.reading import Reading
from bvmsym.model.domains import Polyhedron
from bvmsym.model.model import Model
from bvmsym.model.noise.families import FAMILIES
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import y
from bvmsym.model.priors.markov import LOG_COSH, LogCoshPrior, delta
from bvmsym.model.priors.prior import s, t
from bvmsym.model.priors.quadratic import GaussianPrior
from bvmsym.paper.claim import Claim, Condition
from bvmsym.paper.problems import IMPORT
from bvmsym.paper.sections.gaussian import gaussian_posterior, tail_ratio
from bvmsym.paper.values import Tally
from bvmsym.symbols import nu, sigma
from bvmsym.theory.derivation import derive
from bvmsym.theory.problem import pose

x1, x2, y1 = sympy.symbols("x1 x2 y1")
d, x = sympy.symbols("d x", positive=True)
SMALL = {"A": sympy.Matrix([[1, 2]]), "B": sympy.Matrix([[2, 1], [1, 3]]), "x0": sympy.Matrix([1, -1])}
UNIT = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
PYRAMID = [[1, 0, 0], [0, 1, 0], [-1, 0, 1], [0, -1, 1], [0, 0, 1]]
"""0 ≤ x₁, x₂ ≤ x₃. Its last row follows from the others."""


def _indicator_form() -> sympy.Expr:
    terms = GaussianPrior([0, 0], [[0, 1], [1, 0]]).terms(Reading(), (x1, x2))
    return 2 * sympy.Add(*(part.written_out((x1, x2), RATIONALS) for part in terms))


def _edge_limit(wide: bool) -> sympy.Expr:
    """Of one edge's term in g, for the difference d > 0."""
    small = sympy.Dummy(positive=True)
    term = LOG_COSH.subs({s: d, t: 0, delta: 1 / small if wide else small})
    if wide:
        return sympy.expand(term.nseries(small, n=3).removeO()).subs(small, 0)
    # cosh z = exp(z)(1 + exp(-2z))/2, whose last factor tends to 1/2.
    return sympy.limit(
        term.replace(
            sympy.log, lambda z: z.args[0] + sympy.log(sympy.expand(z.rewrite(sympy.exp) / sympy.exp(z.args[0])))
        ),
        small,
        0,
    )


def _log_concave() -> bool:
    unit = Matrix.of(RATIONALS, [[1, 0], [0, 1]])
    return is_convex(LogCoshPrior().terms(Reading(), (x1, x2)), unit[:0], unit.zeros(0))


def _families() -> Tally:
    """The loss has zero slope just where the datum is the mean, and curves upwards there."""
    noises = [family() for family in FAMILIES.values()]
    inner = sympy.Rational(1, 3)
    return Tally.of(
        sympy.solve(noise.loss.diff(eta), y, check=False) == [noise.mean]
        and noise.local(None).curvature.subs(eta, inner) > 0
        for noise in noises
    )


def _facets_at_the_apex() -> int:
    return len(
        derive(pose(Model(UNIT, "gaussian", domain=Polyhedron(PYRAMID)), [0, 0, 0])).geometry.limit.inequalities()
    )


def _printed_8() -> tuple[sympy.Expr, ...]:
    A, B, x0 = SMALL.values()
    inverse = (A.T * A + nu * B).inv()
    return tuple(map(sympy.factor, (*(inverse * (A.T * y1 + nu * B * x0)), sigma**2 * inverse[0, 0])))


def _derived_8() -> tuple[sympy.Expr, ...]:
    posterior = gaussian_posterior(Model(SMALL["A"], "gaussian", GaussianPrior(SMALL["x0"], SMALL["B"])))
    return (*posterior.mean, posterior.covariance[0, 0])


def _gaussian_cases(count: int, largest: int) -> list[Model]:
    rng = np.random.default_rng(1)
    models: list[Model] = []
    while len(models) < count:
        p = rng.integers(2, largest + 1)
        A, root = rng.integers(-2, 3, (rng.integers(1, p), p)), rng.integers(-2, 3, (p - 1, p))
        if gaussian_posterior(model := Model(A, "gaussian", GaussianPrior([0] * p, root.T @ root))).rank_condition:
            models.append(model)
    return models


def _expands(model: Model) -> bool:
    """(AᵀA + νB)(C + Dν) = νI + O(ν²), with C and D of the stated ranks and signs."""
    (C, D), exact = gaussian_posterior(model).expansion, model.rational
    G, B, q = exact.A.T @ exact.A, exact.P, exact.A.rank
    assert B is not None
    solves = (G @ C).is_zero() and (G @ D + B @ C - B.identity(model.p)).is_zero() and (G + B).rank == model.p
    return (
        solves
        and (C.rank, D.rank) == (model.p - q, q)
        and negative_direction(C) is None
        and negative_direction(D) is None
    )


def _diagonalises(model: Model) -> bool:
    P = gaussian_posterior(model).P
    forms = ((P.T * form * P).expand() for form in (model.A.T * model.A, model.prior.B))  # type: ignore[attr-defined]
    return all(form.is_diagonal() for form in forms) and P.det(method="berkowitz").expand() != 0


def _tail_limit() -> sympy.Expr:
    """Both tails tend to zero, so by l'Hôpital's rule the ratio of their slopes decides."""
    far = sympy.Dummy(positive=True)
    above, below = sympy.fraction(tail_ratio(far, x))
    return sympy.limit(sympy.expand(above.diff(far) / below.diff(far)), far, sympy.oo)


CLAIMS = [
    Claim(
        "section-2.2/neighbour-matrix",
        "Section 2.2",
        "$xᵀBx$ for two neighbours",
        (x1 - x2) ** 2,
        _indicator_form,
        "misprint",
        "exact identity",
        note="A matrix with ones for neighbours is not positive semi-definite. The graph's Laplacian is meant.",
        witness=IMPORT + "try:\n    bvm.Model([[1, 1]], 'gaussian', bvm.GaussianPrior([0, 0], B=[[0, 1], [1, 0]]))\n"
        "except bvm.NotConvexError as error:\n    print(error)",
        corrected=2 * x1 * x2,
    ),
    Claim(
        "section-2.2/gaussian-limit",
        "Section 2.2",
        "an edge's term in (4) as $δ → ∞$",
        d**2 / 2,
        lambda: _edge_limit(wide=True),
        "conditional",
        "exact identity",
        Condition("$γ²$ is halved", lambda: 2 * _edge_limit(wide=True)),
        "The limit is Gaussian, with half the weight of the model that it is said to reach.",
        IMPORT
        + "model = bvm.Model([[1, 1]], 'gaussian', bvm.LogCoshPrior(delta=10**6))\nprint(model.lambdify().g([1, 0]))",
        corrected=d**2 / 4,  # log cosh z = z²/2 + O(z⁴)
    ),
    Claim(
        "section-2.2/laplace-limit",
        "Section 2.2",
        "that term's degree in $|d|$ as $δ → 0$",
        1,
        lambda: sympy.degree(_edge_limit(wide=False), d),
        evidence="exact identity",
    ),
    Claim(
        "section-2.2/log-concave", "Section 2.2", "(4) is log-concave", True, _log_concave, evidence="exact identity"
    ),
    Claim(
        "example-1/mean",
        "Example 1",
        "families whose loss is least at the mean",
        Tally(5, 5),
        _families,
        evidence="exact identity",
    ),
    Claim(
        "example-1/poisson",
        "Example 1",
        "$c − yb$ for Poisson noise",
        eta - y * sympy.log(eta),
        lambda: FAMILIES["poisson"]().loss,
        evidence="exact identity",
    ),
    Claim(
        "section-3.2/polyhedron",
        "Section 3.2",
        "facets at the apex of a pyramid, as an image of an orthant",
        3,
        _facets_at_the_apex,
        "false",
        note="An invertible linear change keeps the number of facets at a vertex. An orthant has $p$ of them, and a "
        "pyramid over a square has four. Only a simplicial cone can be reduced. The true limit needs no reduction.",
        witness=IMPORT + f"model = bvm.Model({UNIT}, 'gaussian', domain=bvm.Polyhedron({PYRAMID}))\n"
        "print(bvm.derive(model, [0, 0, 0]).limit.support)",
        corrected=4,
    ),
    Claim("section-4.1/posterior", "Section 4.1", "mean and first variance in (8)", _printed_8, _derived_8),
    Claim(
        "proposition-1/expansion",
        "Proposition 1",
        "cases with the stated $C$ and $D$",
        Tally(20, 20),
        lambda: Tally.of(map(_expands, _gaussian_cases(20, 6))),
    ),
    Claim(
        "proposition-1/diagonal",
        "Proposition 1",
        "cases with the stated $P$",
        Tally(4, 4),
        lambda: Tally.of(map(_diagonalises, _gaussian_cases(4, 3))),
    ),
    Claim(
        "section-4.2/tail",
        "Section 4.2",
        "limit of the Gaussian tail's ratio",
        sympy.exp(-x),
        _tail_limit,
        evidence="exact identity",
    ),
]
