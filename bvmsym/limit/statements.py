"""A derivation's limit and the laws that it names, written down for the certificate to prove."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy

from bvmsym.algebra.matrix import stack
from bvmsym.frozen import work_out
from bvmsym.laws.gammas import Gammas
from bvmsym.limit.components import Factorisation
from bvmsym.limit.factors import Factor, factorise
from bvmsym.limit.functional import Marginal
from bvmsym.limit.restricted import WRITTEN_OUT, PriorFactor
from bvmsym.symbols import c
from bvmsym.theory.blocks import Block
from bvmsym.theory.certificate.names import NamedFactor, NamedLaws, NamedMarginal, NamedProduct
from bvmsym.theory.certificate.proof import Certificate
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.geometry import Geometry

FUNCTIONALS_UP_TO = 10  # unknowns and rows, up to which the law of each is stated


def certificate(derivation: Derivation) -> Certificate:
    """What a derivation claims, with the means to read its problem afresh."""
    geometry, law = derivation.geometry, derivation.geometry.limit
    return Certificate(
        derivation.read_afresh,
        geometry.solution.x_star.to_sympy(),
        geometry.multipliers.lam.to_sympy(),
        geometry.multipliers.zeta.to_sympy(),
        tuple(map(law.basis.to_sympy, Block)),
        law.u,
        law.xi,
        law.exponent,
        law.inequalities(),
        partial(named_laws, geometry),
        law.weighted_forms(),
        "truth" if geometry.truth.is_given else "fitted data" if geometry.truth.is_fitted else "misfit data",
        sympy.ImmutableMatrix(0, 1, [])
        if geometry.multipliers.kappa is None
        else geometry.multipliers.kappa.to_sympy(),
        law.origin.to_sympy() if law.basis.prior_is_fixed else None,
    )


def named_laws(geometry: Geometry) -> NamedLaws:
    """The factors, again for c = 0 if the cone moves with c; the scales; and the laws of the unknowns and of Ax."""
    law = geometry.limit
    cases = (c, sympy.S.Zero) if law.moves_with_c else (c,)
    return NamedLaws(
        law.u,
        tuple(map(law.basis.to_sympy, Block)),
        tuple(NamedProduct(tuple(map(_factor, factorise(law, value))), only_at_zero=value == 0) for value in cases),
        geometry.faces.scales,
        _marginals(geometry),
    )


def named_marginal(marginal: Marginal) -> NamedMarginal:
    named, unnamed = marginal.parts
    return NamedMarginal(
        tuple(marginal.length * entry for entry in marginal.w.to_sympy()),
        marginal.scale,
        marginal.factorisation.c,
        tuple(marginal.factorisation.xi),
        () if unnamed else tuple(form.notation for form in named),
        tuple(tuple(form.terms) for form in named if isinstance(form, Gammas) and form.summed is None),
        is_on_tie=_rests_on_a_tie(marginal),
        counts=marginal.factorisation.law.counts,
    )


def _rests_on_a_tie(marginal: Marginal) -> bool:
    """Naming a fresh copy shows which signs the name needs."""
    field, factorisation = marginal.w.field, marginal.factorisation
    if not field.has_parameters:
        return False
    with field.recording() as log:
        work_out(replace(marginal, factorisation=replace(factorisation, given=replace(factorisation.given))), "parts")
    return {0} in log.values()


def _factor(factor: Factor | PriorFactor) -> NamedFactor:
    if factor.notation:
        return NamedFactor(factor.u, factor.kind, factor.notation)
    return NamedFactor(
        factor.u,
        factor.kind,
        (),
        factor.exponent if len(factor.u) <= WRITTEN_OUT else None,
        factor.support,
        factor.weighted_forms,
    )


def _marginals(geometry: Geometry) -> Iterator[NamedMarginal]:
    """At c = 0 and ξ = 0, where most laws have a name, and for every c > 0 and ξ.

    In symbols or irrational numbers each is slow to write out, and so is left until it is asked for.
    """
    law, A = geometry.limit, geometry.truth.model.A
    if max(A.height, A.width) <= FUNCTIONALS_UP_TO and not A.field.holds_irrationals:
        rows = stack(A.identity(A.width), A[A.field.nonzero(A.entries).sum(axis=1) > 1])
        rows = rows[(rows @ law.basis.whole).nonzero_rows()] if geometry.truth.model.E.height else rows
        for factorisation in (
            Factorisation(law, sympy.S.Zero, (sympy.S.Zero,) * A.height),
            Factorisation(law, c, law.xi),
        ):
            yield from (named_marginal(Marginal(factorisation, rows[[i]].T)) for i in range(rows.height))


def check_law(derivation: Derivation, marginal: Marginal) -> None:
    """Prove the limit, and in it the scale and any named law of one functional."""
    replace(certificate(derivation), laws=lambda: NamedLaws(marginals=[named_marginal(marginal)])).check()
