"""The laws that a derivation names, written down for the certificate to prove."""

from collections.abc import Iterator
from dataclasses import replace

import sympy

from bvmsym.algebra.matrix import stack
from bvmsym.algebra.symbolic import Symbolic
from bvmsym.symbols import SCALES, c
from bvmsym.theory.analysis import Analysis
from bvmsym.theory.certificate.names import NamedFactor, NamedLaws, NamedMarginal, NamedProduct
from bvmsym.theory.certificate.proof import Certificate
from bvmsym.theory.factors import WRITTEN_OUT, Factor, factorise
from bvmsym.theory.forms import Gammas
from bvmsym.theory.functional import Marginal
from bvmsym.theory.pieces import Split

FUNCTIONALS_UP_TO = 10  # unknowns and rows, up to which the law of each is stated


def named_laws(analysis: Analysis) -> NamedLaws:
    """The factors, again for c = 0 if the cone moves with c; the scales; and the laws of the unknowns and of Ax."""
    law = analysis.limit
    cases = (c, sympy.S.Zero) if law.rows[law.levels == 3, law.basis.places(0)].pattern.any() else (c,)
    return NamedLaws(
        law.u,
        tuple(map(law.basis.to_sympy, range(4))),
        tuple(NamedProduct(tuple(map(_factor, factorise(law, value))), only_at_zero=value == 0) for value in cases),
        tuple(SCALES[k] for k in analysis.faces.leading_blocks()),
        _marginals(analysis),
    )


def named_marginal(marginal: Marginal) -> NamedMarginal:
    named, unnamed = marginal.parts
    return NamedMarginal(
        tuple(marginal.length * entry for entry in marginal.w.to_sympy()),
        marginal.scale,
        marginal.split.c,
        tuple(marginal.split.xi),
        () if unnamed else tuple(form.notation for form in named),
        tuple(term for form in named if isinstance(form, Gammas) for term in form.terms),
        is_on_tie=_rests_on_a_tie(marginal),
    )


def _rests_on_a_tie(marginal: Marginal) -> bool:
    """Naming a fresh copy shows which signs the name needs."""
    field, split = marginal.w.field, marginal.split
    if not (isinstance(field, Symbolic) and field.has_parameters):
        return False
    before, field.log = field.log, {}
    try:
        _ = replace(marginal, split=replace(split, law=replace(split.law))).parts
        return {0} in field.log.values()
    finally:
        field.log = before


def _factor(factor: Factor) -> NamedFactor:
    if factor.notation:
        return NamedFactor(factor.u, factor.kind, factor.notation)
    return NamedFactor(
        factor.u, factor.kind, (), factor.exponent if len(factor.u) <= WRITTEN_OUT else None, factor.support
    )


def _marginals(analysis: Analysis) -> Iterator[NamedMarginal]:
    """At c = 0 and ξ = 0, where most laws have a name, and for every c > 0 and ξ.

    In symbols or irrational numbers each is slow to write out, and so is left until it is asked for.
    """
    law, A = analysis.limit, analysis.problem.setting.A
    if max(A.height, A.width) <= FUNCTIONALS_UP_TO and not isinstance(A.field, Symbolic):
        rows = stack(A.identity(A.width), A[A.field.nonzero(A.entries).sum(axis=1) > 1])
        for split in (Split(law, sympy.S.Zero, (sympy.S.Zero,) * A.height), Split(law, c, law.xi)):
            yield from (named_marginal(Marginal(split, rows[[i]].T)) for i in range(rows.height))


def check_law(certificate: Certificate, marginal: Marginal) -> None:
    """Prove the limit, and in it the scale and any named law of one functional."""
    replace(certificate, laws=lambda: NamedLaws(marginals=[named_marginal(marginal)])).check()
