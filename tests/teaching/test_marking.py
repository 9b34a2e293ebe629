"""Marks against an oracle that works from the raw problem, in SymPy and SciPy's linear programmes."""

import re

import numpy as np
import pytest
import sympy
from problems import derived, random_case
from scipy.optimize import linprog
from sympy import Matrix, Rational, eye, ones, zeros

import bvmsym as bvm
from bvmsym.present.documents.document import Display, Document, Section
from bvmsym.present.documents.values import matrix, nonnegative, vector
from bvmsym.present.printers.formulas import display_latex
from bvmsym.present.printers.text import to_text

SEEDS = range(14)


def reaches(objective, rows, equations=None):
    """Whether objective @ z can be positive where rows @ z ≥ 0 and equations @ z = 0."""
    p = objective.cols
    G, E = (np.array(M, float).reshape(-1, p) for M in (rows, [] if equations is None else equations))
    found = linprog(-np.array(objective, float)[0], -G, np.zeros(len(G)), E, np.zeros(len(E)), bounds=(-1, 1))
    return found.fun < -1e-9


def same_cone(first, second):
    return not any(reaches(-a[i, :], b) for a, b in ((first, second), (second, first)) for i in range(a.rows))


class Oracle:
    """For the planted problems on the orthant, where x* is x_true."""

    def __init__(self, case):
        self.A, self.x = Matrix(case["A"]), Matrix(case["x_true"])
        self.p, self.grad_g = len(self.x), self.x - Matrix(case["x0"])
        dark = [j for j, y in enumerate(self.A * self.x) if y == 0 and case["noise"] == "poisson"]
        self.A_Z, self.bound = self.A[dark, :], [i for i in range(self.p) if self.x[i] == 0]
        self.grad_f = self.A_Z.T * ones(len(dark), 1)
        seen, rank, sloped = self.A_Z.rank(), self.A.rank(), self.A.col_join(self.grad_g.T).rank()
        self.dims = (rank - seen, self.p - sloped, seen, sloped - rank)
        self.block = np.repeat(range(4), self.dims)

    def is_zeta(self, zeta):
        in_range = self.A.T.row_join(self.grad_g - zeta).rank() == self.A.rank()
        return in_range and min(zeta) >= 0 and zeta.dot(self.x) == 0

    def is_lam(self, lam):
        return self.is_zeta(self.grad_g - self.A.T * lam)

    def is_V(self, V):
        V0, V1, V2, V3 = (V[:, np.flatnonzero(self.block == k).tolist()] for k in range(4))
        vanish = [*self.A_Z * V0, *self.A * V1, *self.A * V3, *V1.T * self.grad_g]
        return V.det() != 0 and not any(vanish) and all(a > 0 for a in (*V3.T * self.grad_g, *V2.T * self.grad_f))

    def other_V(self, V, rng):
        """Each block is mixed within itself, and with the blocks that (15) does not mind."""
        allowed = np.array([[1, 0, 1, 0], [1, 1, 1, 1], [0, 0, 1, 0], [1, 0, 1, 1]])[np.ix_(self.block, self.block)]
        while not self.is_V(other := V * Matrix(rng.integers(-1, 3, V.shape) * allowed)):
            pass
        return other

    def _bounds(self, V, levels, c):
        weights = [[c if (k, level) == (0, 3) else int(k == level) for k in self.block] for level in levels]
        return Matrix(len(levels), self.p, lambda i, j: V[self.bound[i], j] * weights[i][j])

    def papers_cone(self, V, c):
        moved = [{k for k, entry in zip(self.block, V[i, :], strict=True) if entry} for i in self.bound]
        levels = [next((k for k in (1, 3, 0) if k in blocks), None) for blocks in moved]
        return self._bounds(V, levels, c).col_join(eye(self.p)[np.flatnonzero(self.block >= 2).tolist(), :])

    def true_cone(self, V, c):
        T, cuts = eye(self.p)[self.bound, :], {2: self.grad_f.T, 0: self.A, 3: self.A.col_join(self.grad_g.T)}
        levels = [next((k for k in cuts if not reaches(T[i, :], T, cuts[k])), 1) for i in range(T.rows)]
        return self._bounds(V, levels, c)


def shown(*formulas):
    """As the worked solution prints them: in a terminal, in one that has only ASCII, and in LaTeX."""
    page = Document("", [Section("", [Display(*formulas)])])
    return [to_text(page), to_text(page, ascii=True), display_latex(Display(*formulas))]


def as_vector(name, v):
    listed = ", ".join(map(str, v))
    spaced = " ".join(str(entry).replace(" ", "") for entry in v)
    printed = [str(v), repr(v), sympy.latex(v), sympy.pretty(v) if all(e.is_Integer for e in v) else listed]
    return [v, list(v), f"({listed})^T", f"({spaced})", f"[{spaced}]'", *printed, *shown(vector(name, v))]


def as_matrix(name, M):
    rows = [", ".join(map(str, row)) for row in M.tolist()]
    typed = ["; ".join(rows), "(" + ",".join(f"({row})" for row in rows) + ")", f"({M.T.tolist()})ᵀ"]
    columns = ", ".join(f"({', '.join(map(str, column))})^T" for column in M.T.tolist())
    exact = [text for text in shown(matrix(name, M)) if "about" not in text and "size" not in text]
    return [M, M.tolist(), repr(M), sympy.latex(M), columns, *typed, *exact]


def as_cone(forms):
    if not forms:
        return [(), "()", "ℝᵖ", "no constraints"]
    relations = [sympy.Ge(form, 0, evaluate=False) for form in forms]
    typed = [
        " and ".join(f"0 <= {form}" for form in forms),
        "{v : " + ", ".join(f"{-form} ≤ 0" for form in forms) + "}",
    ]
    return [forms, str(forms), relations, sympy.And(*relations), *typed, *shown(*nonnegative(forms))]


def pick(rng, items):
    return items[rng.integers(len(items))]


def nudged(rng, M):
    M = Matrix(M)
    M[int(rng.integers(len(M)))] += pick(rng, [1, -1, Rational(1, 1000), -2])
    return M


@pytest.mark.parametrize("seed", SEEDS)
def test_whatever_is_printed_is_accepted(seed):
    d = derived(random_case(seed, polyhedron=seed % 5 == 4))
    given = {"x_star": as_vector("x*", d.x_star), "lam": as_vector("λ", d.kkt.lam), "zeta": as_vector("ζ", d.kkt.zeta)}
    given |= {
        "true_dims": as_vector("(q₀, q₁, q₂, q₃)", Matrix(d.limit.dims)),
        "true_support": as_cone(d.limit.support),
    }
    if d.paper.verdict not in ("no construction", "not applicable"):
        given["support"] = as_cone(d.paper.support(bvm.symbols.c))
        for name, blocks, join in (("U", d.paper.U, Matrix.vstack), ("V", d.paper.V, Matrix.hstack)):
            named = [matrix(name + low, block) for low, block in zip("₀₁₂₃", blocks, strict=True) if len(block)]
            given[name] = [blocks, repr(blocks), np.array(join(*blocks), float), *shown(*named), join(*blocks)]
    for k in range(max(map(len, given.values()))):
        answer = {name: forms[k % len(forms)] for name, forms in given.items()}
        assert d.check(**answer, c=(0, 2, "c")[k % 3]).faults == {}, answer


@pytest.mark.parametrize("seed", SEEDS)
def test_each_part_is_marked_as_the_oracle_marks_it(seed):
    rng, case = np.random.default_rng(seed), random_case(seed + 100, p=2 + seed % 4)
    d, oracle = derived(case), Oracle(case)
    c = pick(rng, [0, 1, Rational(5, 2)])
    others = (d.kkt.lam + Matrix(rng.integers(-2, 3, oracle.A.rows)) for _ in range(10))
    lam = next(filter(oracle.is_lam, others), d.kkt.lam)
    right = {"x_star": oracle.x, "lam": lam, "zeta": oracle.grad_g - oracle.A.T * lam, "dims": Matrix(oracle.dims)}
    judges = {"x_star": lambda x: False, "lam": oracle.is_lam, "zeta": oracle.is_zeta, "dims": lambda dims: False}
    if d.paper.verdict != "no construction":
        whole = Matrix.hstack(*d.paper.V)
        V = oracle.other_V(Matrix.hstack(*(v / max(map(abs, v)) for v in map(whole.col, range(oracle.p)))), rng)
        right |= {"V": V, "U": V.inv(), "support": oracle.papers_cone(V, c)}
        judges |= {"V": oracle.is_V, "U": lambda U: U.det() != 0 and oracle.is_V(U.inv())}
        if d.paper.verdict != "degenerate":
            right["true_support"] = oracle.true_cone(V, c)

    def wrong_parts(answer):
        written = {}
        for name, value in answer.items():
            if "support" in name:
                forms = value * Matrix(d.paper.v if name == "support" else d.limit.u)
                written[name] = pick(rng, as_cone(tuple(form for form in forms if form != 0)))
            else:
                written[name] = pick(rng, (as_matrix if name in "UV" else as_vector)(name[0], value))
        return set(d.check(**written, c=c).faults)

    assert wrong_parts(right) == set()
    for name, value in right.items():
        changed = nudged(rng, value if len(value) else zeros(1, oracle.p))
        valid = same_cone(changed, value) if "support" in name else judges[name](changed)
        answer = right | {name: changed}
        if valid and name in "UV":  # the cones were written for the other basis
            answer = {key: answer[key] for key in answer if "support" not in key}
        # Two parts that are each valid must still belong together.
        apart = {"lam"} if any(oracle.grad_g - oracle.A.T * answer["lam"] - answer["zeta"]) else set()
        assert wrong_parts(answer) == ({name} if not valid else {"U"} if name in "UV" else apart), (name, changed)


@pytest.fixture(scope="module")
def exercise():
    """x* = (1, 0, 2), λ = (1, -1) and ζ = (0, 2, 0)."""
    return bvm.problem_sheet("prior-boundary", count=1, seed=2).exercises[0]


def test_a_multiplier_neither_gains_nor_loses_by_its_neighbour(exercise):
    assert set(exercise.check(lam=[5, 5], zeta=[-16, -8, -10]).faults) == {"lam", "zeta"}
    assert set(exercise.check(lam=[1, -1], zeta=[0, 1, 0]).faults) == {"zeta"}


def test_a_basis_must_be_square(exercise):
    V = Matrix.hstack(*exercise.paper.V)
    assert "3 × 4" in exercise.check(V=V.row_join(ones(3, 1))).faults["V"]
    assert "4 × 3" in exercise.check(U=V.inv().col_join(ones(1, 3))).faults["U"]


def test_the_true_cone_follows_the_answers_own_signs():
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([3, 2])), [1, 0])  # x₂ = γ V₁[2] u₁ ≥ 0
    for V, right, wrong in (("1 -1; 0 1", ">=", "<="), ("1 1; 0 -1", "<=", ">=")):
        assert d.check(V=V, true_support=f"u1 {right} 0", support=f"v1 {right} 0").correct
        assert set(d.check(V=V, true_support=f"u1 {wrong} 0").faults) == {"true_support"}


NOTATIONS = {
    "x_star": [
        "(1 0 2)", "(1,0,2)^T", "[[1],[0],[2]]", "1; 0; 2", "[1. 0. 2.]", "array([1, 0, 2])", "c(1, 0, 2)",
        "½(2, 0, 4)ᵀ", "(3, 0, 6)/3", "x3 = 2, x1 = 1, x2 = 0", "$x^\\star = (1, 0, \\tfrac42)^\\top$", "3 - 2  0  √4",
        "x₁* = 1; x₂* = 0; x₃* = 2", ["1", "0", "2√1"], np.array([1 + 3e-15, 1.2345678912345678e-17, 2]),
    ],
    "lam": ["1 −1", "−(−1, 1)", "\\lambda = \\left(1, -1\\right)"],
    "dims": [
        "p₀ = rank A − rank A_Z = 2     p₁ = p − rank(Aᵀ : ∇g) = 0\np₂ = rank A_Z = 0   p₃ = 1",
        "p1 = p2 = 0, p0 = 2, p3 = 1",
    ],
    "support": [
        "v₃ ≥ 0", "v_3 >= 0", "v_{3} \\geq 0", "2v3 > 0", "R^2 x R+", "ℝ² × ℝ₊",
        "\\mathbb{R}^{2} \\times \\mathbb{R}_{\\ge 0}",
        "R × R × [0, ∞)", "v0 ∈ R^2, v3 ∈ R+", "v0 free, v3 => 0",
        "V* = \\{v \\in \\mathbb{R}^3 \\mid v_3 \\ge 0\\}",
        sympy.Symbol("v3") >= 0, "v₃ ≥ 0 v₃/2 ≥ 0",
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("part", "text"), [(part, text) for part, texts in NOTATIONS.items() for text in texts], ids=str
)
def test_ordinary_notation(exercise, part, text):
    assert exercise.check(**{part: text}).correct


@pytest.mark.parametrize(
    "text",
    ["R^3", "R^2", "R+ x R^2", "R^2 × {0}", "v3 <= 0", "v3 >= 1", "v3 = 0", "v0, v3 >= 0", "v0_1, v3 <= 0", "none"],
)
def test_a_wrong_cone_is_marked_wrong(exercise, text):
    assert set(exercise.check(support=text).faults) == {"support"}


@pytest.mark.parametrize(
    "text", ["v3 >= 0 or v0_1 >= 0", "v3 >= 0 | v0_1 >= 0", "v3^3 >= 0", "v2 >= 0", "v3 != 0", "(v3"]
)
def test_what_is_not_understood_gets_no_mark(exercise, text):
    with pytest.raises(bvm.InputError):
        exercise.check(support=text)


def test_a_symbol_for_c_means_every_positive_c():
    d = next(d for d in map(derived, map(random_case, range(99))) if "c" in str(d.limit.support))
    assert d.check(true_support=str(d.limit.support), c="c").correct
    at_one = [form.subs(bvm.symbols.c, 1) for form in d.limit.support]
    assert d.check(true_support=at_one, c=1) and not d.check(true_support=at_one, c="c")


def test_with_symbols_an_answer_must_hold_wherever_the_derivation_does():
    a = sympy.Symbol("alpha", positive=True)
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([a, 2])), [1, 0], at={a: 2})
    for text in ("((α − 1)/2, (3 − α)/2)", *as_vector("x*", d.x_star)):
        assert d.check(x_star=text).correct
    assert re.match("Take α = ", d.check(x_star="1/2, 1/2").faults["x_star"])
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([a, 0])), [0, 0], at={a: 2})  # any λ ≤ -α
    assert d.check(lam="-2α") and not d.check(lam=-(10**6)) and not d.check(lam="-α^2 - 0.249")


def test_names_are_accepted_as_they_are_printed():
    point = {sympy.Symbol(name): value for name, value in (("rate", 2), ("k_on", 1), ("c", 3))}
    rate, k_on, c = point
    d = bvm.derive(bvm.Model([[1, rate]], "gaussian", bvm.GaussianPrior([k_on * c, 2])), [2, 1], at=point)
    for text in as_vector("x*", d.x_star):
        assert d.check(x_star=text).correct
    printed = shown(vector("λ", d.kkt.lam))
    assert d.check(lam=printed[0].replace(" c", " c′")) and d.check(lam=printed[2].replace(" c ", r" {c^{\prime }} "))


def test_rounded_digits_stand_for_the_derived_value_alone():
    d = bvm.derive(bvm.Model([[10**15 + 37, 10**15]], "gaussian", bvm.GaussianPrior([3, 3])), [1, 0])
    for text in shown(vector("x*", d.x_star)):
        assert re.search(r"…|\.\.\.|ldots", text) and d.check(x_star=text).correct
    with pytest.raises(bvm.InputError, match="rounded"):
        d.check(x_star="0.7…, 0.3…")


def test_the_widget_never_leaves_a_stale_mark(exercise):
    checker = bvm.check_my_answer(exercise)

    def marks():
        return re.findall("✓|✗|Not marked|All of it is right", "".join(checker.frame["regions"]))

    checker.act(x_star="(1 0 2)", lam="(1, −1)ᵀ", c="c", support="v₃ ≥ 0")
    assert marks() == ["✓"] * 3 and checker.message == ""
    checker.act(lam="(1, oops")
    assert marks() == ["✓", "Not marked", "✓"] and "never closed" in "".join(checker.frame["regions"])
    checker.act(c="-1")
    assert marks() == ["Not marked"] * 3 and "at least 0" in "".join(checker.frame["regions"])


@pytest.mark.parametrize(
    ("names", "part", "text", "is_right"),
    [
        (None, "x_star", "(x2,x1)=(0,1)", True),
        (None, "x_star", "(x2,x1)=(1,0)", False),
        (None, "x_star", "(x1*, x2*) = (1, 0)", True),
        (None, "x_star", "x* = (2/2, 0) = (1, 0)", True),
        (None, "dims", "(p3,p2,p1,p0)=(0,0,1,1)", True),
        (None, "dims", "(p3,p2,p1,p0)=(1,1,0,0)", False),
        (["fat", "bone"], "x_star", "bone=0, fat=1", True),
        (["fat", "bone"], "x_star", "(bone, fat) = (1, 0)", False),
        (["x2", "x1"], "x_star", "x2=1, x1=0", True),
        (["x2", "x1"], "x_star", "x1=1, x2=0", False),
        (None, "V", "V = V0=(1,0), V1=(1,-1)", True),
        (None, "V", "```math\nV0=(1,0), V1=(1,-1)\n```", True),
        (None, "V", "V0=(1,0), V1=√2/2 (1,-1)", True),
        (None, "support", r"\mathbb{R}\times\mathbb{R}_+", True),
        (None, "support", r"v_0\in\mathbb{R}, v_1\geq 0", True),
        (None, "support", "-∞<v0<∞, v1≥0", True),
        (None, "support", "-∞<v0<∞, 0≤v1<∞", True),
        (None, "support", "v1>=0, 0>=0", True),
    ],
)
def test_each_value_goes_with_its_own_label(names, part, text, is_right):
    """Example 3, where x* = (1, 0) and V* = ℝ × ℝ₊."""
    d = bvm.derive(bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([3, 2]), names=names), [0.8, 0.2])
    assert d.check(**{part: text}).correct == is_right


@pytest.mark.parametrize("text", ["(5,5)=(1,0)", "zeta=(1,0)", "so x1=1, x2=0"])
def test_a_label_that_contradicts_the_answer_gets_no_mark(text):
    with pytest.raises(bvm.InputError):
        derived("example 3").check(x_star=text)


@pytest.mark.parametrize(
    ("at", "answer"),
    [
        (5, {"support": "(exp(a)-21)*v3>=0"}),
        (5, {"support": "(100-sqrt(a))*v3>=0"}),
        (2, {"V": "1, a^2-2; 0, -(a^2-2)"}),
        (2, {"V": "1, a^3-2; 0, -(a^3-2)"}),
    ],
)
def test_an_answer_that_fails_at_an_irrational_point_is_wrong(at, answer):
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior(["a", 2])), [1, 0], at={"a": at})
    assert not d.check(**answer).correct
