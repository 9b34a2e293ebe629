"""One problem's whole derivation. Each part is computed when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property

from bvmsym.algebra.floats import Floats
from bvmsym.algebra.matrix import Matrix
from bvmsym.theory.basis import Basis, constraint_basis
from bvmsym.theory.construction import Construction, Transform
from bvmsym.theory.faces import Faces, check_curved, check_unique, nested_faces
from bvmsym.theory.kkt import Boundary, System, boundary_sets, kkt_system
from bvmsym.theory.law import ConeLaw, law_in, pruned
from bvmsym.theory.multipliers import Multipliers, least_multipliers
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution

ORTHONORMAL_UP_TO = 12  # unknowns, past which W₁ stays rational: unit vectors then need long square roots


@dataclass(frozen=True, eq=False)
class Analysis:
    problem: Problem
    solution: Solution

    @cached_property
    def faces(self) -> Faces:
        return nested_faces(self.problem, self.solution)

    @cached_property
    def system(self) -> System:
        return kkt_system(self.problem)

    @cached_property
    def multipliers(self) -> Multipliers:
        setting, carrying = self.problem.setting, self.solution.active.copy()
        carrying[carrying] = self.faces.F1.vanishing
        with setting.field.unrecorded():  # with parameters, the solution already carries this choice and its signs
            multipliers = least_multipliers(setting.A, setting.C, self.solution.grad_g, carrying)
        setting.field.require_finite(multipliers.lam.entries)
        if setting.field.has_parameters:  # where A loses rank at the point alone, that choice holds only there
            (setting.A.T @ multipliers.lam + setting.C.T @ multipliers.zeta - self.solution.grad_g).signs()
        return multipliers

    @cached_property
    def boundary(self) -> Boundary:
        return boundary_sets(self.problem, self.solution.active, self.multipliers.zeta)

    @cached_property
    def construction(self) -> Construction:
        return Construction(self.problem, self.solution, self.faces)

    @cached_property
    def transform(self) -> Transform:
        self.construction.require()
        return Transform(self.construction, self.orthant_zeta)

    @cached_property
    def basis(self) -> Basis:
        """The paper's V where its theorem holds at c = 0, and elsewhere the active constraints as coordinates."""
        if self.construction.verdict(c_is_positive=False) != "holds":
            return constraint_basis(self.problem, self.solution, self.faces)
        small = self.problem.setting.A.width <= ORTHONORMAL_UP_TO
        return self.transform.V if small else self.transform.rational_V

    @cached_property
    def limit(self) -> ConeLaw:
        return pruned(law_in("u", self.basis, self.faces.rows, self.faces.levels, self.problem, self.solution))

    @cached_property
    def orthant_zeta(self) -> Matrix:
        """ζ for the rows x ≥ 0, whatever rows the user gave for that same set."""
        A, C = self.problem.setting.A, self.problem.setting.C
        unit = A.identity(A.width)
        if C.height == A.width and (C - unit).is_zero():
            return self.multipliers.zeta
        carrying = ~self.solution.x_star.nonzero_rows() & ~self.faces.F1.span.nonzero_rows()
        return least_multipliers(A, unit, self.solution.grad_g, carrying).zeta


def analyse(problem: Problem, solution: Solution) -> Analysis:
    """Refuse at once where x* is not unique, or where a scale is of another order."""
    analysis = Analysis(problem, solution)
    field, B = problem.setting.field, solution.B
    with field.unrecorded():  # a shortcut, which in floats would cost more than it saves
        strictly_convex = not isinstance(field, Floats) and B.is_constant() and B.rank == B.height
    if not strictly_convex:
        check_unique(analysis.faces, solution, problem.setting.P is not None)
    if (flat := ~problem.Z & (problem.H.signs()[:, 0] <= 0)).any():
        check_curved(analysis.faces, problem.design, flat)
    return analysis
