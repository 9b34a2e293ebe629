"""All that follows from x*: the faces, the multipliers, the paper's construction, the basis and the limit."""

from dataclasses import dataclass, replace
from functools import cached_property

from bvmsym.algebra.matrix import Matrix
from bvmsym.frozen import work_out
from bvmsym.model.continuity import check_continuous
from bvmsym.model.truth import Truth
from bvmsym.theory.basis import Basis, constraint_basis
from bvmsym.theory.blocks import PRIOR_CURVATURE
from bvmsym.theory.construction import Construction, Transform
from bvmsym.theory.faces import Faces, check_curved, check_held, check_unique, nested_faces
from bvmsym.theory.kkt import Boundary, System, boundary_sets, kkt_system
from bvmsym.theory.limit import ConeLaw, law_in, true_limit
from bvmsym.theory.multipliers import Multipliers, least_multipliers
from bvmsym.theory.restricted import Restricted
from bvmsym.theory.solution import Solution
from bvmsym.theory.weights import check_weights

ORTHONORMAL_UP_TO = 12  # unknowns, past which W₁ stays rational: unit vectors then need long square roots


@dataclass(frozen=True, eq=False)
class Geometry:
    """Each part is computed when it is first asked for."""

    truth: Truth
    solution: Solution
    lifted: "Geometry | None" = None
    """Where the prior has kinks, the smooth problem of which this is the marginal."""

    @cached_property
    def faces(self) -> Faces:
        return nested_faces(self.truth, self.solution)

    @cached_property
    def system(self) -> System:
        return kkt_system(self.truth)

    @cached_property
    def multipliers(self) -> Multipliers:
        if self.lifted is not None:
            return self.lifted.multipliers.of_kinks(self.solution.sides)
        model, carrying = self.truth.model, self.solution.active.copy()
        carrying[carrying] = self.faces.F1.vanishing
        with model.field.unrecorded():  # with parameters, the solution already carries this choice and its signs
            multipliers = least_multipliers(self.truth.equations, model.C, self.solution.grad_g, carrying)
        model.field.record_finite(multipliers.lam.entries)
        if model.field.has_parameters:  # where A loses rank at the point alone, that choice holds only there
            (
                self.truth.equations.T @ multipliers.lam + model.C.T @ multipliers.zeta - self.solution.grad_g
            ).record_signs()
        return multipliers

    @cached_property
    def boundary(self) -> Boundary:
        return boundary_sets(self.truth, self.solution.active, self.multipliers.zeta)

    @cached_property
    def construction(self) -> Construction:
        return Construction(self.truth, self.solution, self.faces)

    @cached_property
    def transform(self) -> Transform:
        self.construction.require()
        return Transform(self.construction, self.orthant_zeta)

    @cached_property
    def basis(self) -> Basis:
        """The paper's V where its theorem holds at c = 0, and elsewhere the active constraints as coordinates."""
        if self.construction.verdict(c_is_positive=False) != "holds":
            return constraint_basis(self.truth, self.solution, self.faces)
        small = self.truth.model.A.width <= ORTHONORMAL_UP_TO
        return self.transform.V if small else self.transform.rational_V

    @cached_property
    def limit(self) -> ConeLaw:
        law = true_limit(law_in("u", self.basis, *self.faces.bounds, self.truth, self.solution))
        return replace(law, restricted=self.restricted)

    @cached_property
    def restricted(self) -> Restricted | None:
        """A fixed prior on the solution set, unless that is one point."""
        if self.faces.prior_is_fixed and self.faces.dims[PRIOR_CURVATURE]:
            return Restricted(self.truth.model, self.basis, self.solution)
        return None

    @cached_property
    def orthant_zeta(self) -> Matrix:
        """ζ for the rows x ≥ 0, whatever rows the user gave for that same set."""
        A, C = self.truth.model.A, self.truth.model.C
        unit = A.identity(A.width)
        if C.height == A.width and (C - unit).is_zero():
            return self.multipliers.zeta
        carrying = ~self.solution.x_star.nonzero_rows() & ~self.faces.F1.span.nonzero_rows()
        return least_multipliers(A, unit, self.solution.grad_g, carrying).zeta

    def require_four_scales(self) -> None:
        """Refuse where x* is not unique, or where a scale is of another order."""
        truth, B = self.truth, self.solution.B
        with B.field.unrecorded():  # a shortcut, which with floats or irrationals would cost more than it saves
            strictly_convex = B.field.is_rational(B.entries).all() and B.rank == B.height
        if not (strictly_convex or truth.model.prior_is_fixed):
            check_unique(self.faces, truth, self.solution)
        if (flat := truth.curved & (truth.H.signs()[:, 0] <= 0)).any():
            if truth.is_fitted:
                check_curved(self.faces, truth.design, flat)
            else:
                check_held(self.faces, truth)
        if truth.model.weighted.any():
            check_weights(self.faces, truth, self.solution)
        if truth.model.prior_is_fixed:
            check_continuous(truth.model, self.solution.x_star, self.faces.F3.span)
        if self.restricted is not None:
            work_out(self.restricted, "is_proved_proper")

    def decide_all(self) -> None:
        """Make now every decision that a later question could need, so that a field that records them has them all."""
        self.faces.leading_blocks()
        bounds = self.truth.model.A[self.truth.Z]
        with bounds.field.unrecorded():
            at_a_tie = bounds.pattern & (bounds.signs() == 0)
        bounds.like(bounds.entries[at_a_tie]).record_signs()  # the family's bounds change their shape there
        for c_is_positive in (False, True):
            self.construction.verdict(c_is_positive)
        work_out(self, "multipliers")
        if not self.construction.obstacle:
            work_out(self.transform, "sets", "V")
        work_out(self, "limit")
        if self.restricted is not None:
            self.restricted.whole.Q.record_rank()
