"""Mark someone's answer, each part on its own merits. Any valid multiplier or basis is accepted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import follows_from
from bvmsym.algebra.fields.field import OutsideFieldError
from bvmsym.algebra.fields.symbolic import Symbolic
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import BvmError, InputError
from bvmsym.paper.sections.transforms import conditions_15, user_field
from bvmsym.teaching.answers import Reader
from bvmsym.teaching.cones import ConeReader, WrongDimensionError
from bvmsym.teaching.coordinates import Coordinates, Fault, RightCone, without_root
from bvmsym.teaching.limits import LimitMarker
from bvmsym.teaching.region import elsewhere, moved
from bvmsym.theory.blocks import Block
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.parameters.points import Values

PARTS = ("x_star", "lam", "zeta", "dims", "true_dims", "U", "V", "support", "true_support", "scales", "laws")
RANKS = ("rank A − rank A_Z", "p − rank(Aᵀ : ∇g)", "rank A_Z", "rank(Aᵀ : ∇g) − rank A")
SPANS = ("dim F₀ − dim F₃", "dim F₁", "p − dim F₀", "dim F₃ − dim F₁")
FIXED = "With a fixed prior there is no KKT system and no construction, so only true_dims, scales and laws are marked."
BASIS_SHOWN = 6  # unknowns, up to which a fault in a cone shows the basis that it was marked in


@dataclass(frozen=True)
class Marks:
    parts: dict[str, Fault | None]
    """For each part that was marked, the first condition that it breaks."""
    unmarked: dict[str, BvmError] = field(default_factory=dict)
    """For each of the others, why it could not be."""

    @property
    def correct(self) -> bool:
        return not (any(self.parts.values()) or self.unmarked)


@dataclass(frozen=True, eq=False)
class Marker:
    geometry: Geometry
    answer: Mapping[str, Any]
    c: sympy.Expr
    replaced: Values = field(default_factory=dict)
    """The symbols that a tie removed from the derivation, with what stands for them."""

    def marks(self) -> Marks:
        """Raises where a part cannot be read."""
        marks = self.partial_marks()
        for error in marks.unmarked.values():
            raise error
        return marks

    def partial_marks(self) -> Marks:
        if not self.answer:
            raise InputError(f"Give at least one of {', '.join(PARTS)}.")
        own, marks = user_field(self.geometry), Marks({})
        at_witness = _Point(self, moved(own, own.generators.witness))
        limits = LimitMarker(self.geometry, self.c, at_witness.names)
        for name in (name for name in PARTS if name in self.answer):
            try:
                if name in ("scales", "laws"):
                    with self.geometry.truth.model.field.recording():
                        marks.parts[name] = next(getattr(limits, name)(self.answer[name]), None)
                    continue
                if self.geometry.faces.prior_is_fixed and name != "true_dims":
                    raise InputError(FIXED)
                marks.parts[name] = at_witness.fault(name) or self._fault_elsewhere(name, own, at_witness.field)
            except BvmError as error:
                marks.unmarked[name] = error
        return marks

    def _fault_elsewhere(self, name: str, own: Symbolic, used: Symbolic) -> Fault | None:
        """With symbols, a part must be right wherever the derivation holds, and not only at its point."""
        for point in elsewhere(own, used.log):
            if fault := _Point(self, moved(own, point)).fault(name):
                where = [part for symbol in point for part in (", ", sympy.Eq(symbol, point[symbol], evaluate=False))]
                return "Take ", *where[1:], ". ", *fault
        return None


class _Point:
    """The checks, at one value of any parameters. Each yields its faults in order, and only the first is taken."""

    def __init__(self, marker: Marker, kind: Symbolic) -> None:
        self.geometry, self.answer, self.c = marker.geometry, marker.answer, marker.c
        self.field, self._basis = kind, cache(self._read_basis)
        self.model, self.solution = self.geometry.truth.model, self.geometry.solution
        self.A, self.C, self.p = self._own(self.geometry.truth.equations), self._own(self.model.C), self.model.A.width
        self.names = {s.name: value for s, value in ({s: s for s in kind.generators.witness} | marker.replaced).items()}

    def fault(self, name: str, alone: bool = False) -> Fault | None:
        """Two parts that are each right must also belong together, unless `alone`."""
        try:
            fault = next(getattr(self, f"_{name}")(), None)
            return fault or (None if alone else next(self._mismatches(name), None))
        except ZeroDivisionError:
            return ("An entry is not a finite real number.",)
        except WrongDimensionError as error:
            return (str(error),)
        except OutsideFieldError as error:
            raise InputError(f"{name} holds {error}, which is one irrational number too many to work with.") from None

    def _is_right(self, name: str) -> bool:
        try:
            return name in self.answer and self.fault(name, alone=True) is None
        except BvmError:
            return False

    def _mismatches(self, name: str) -> Iterator[Fault]:
        if name == "lam" and self._is_right("zeta"):
            for i in np.flatnonzero((self._left_by_lam() - self.C.T @ self._vector("zeta")).nonzero_rows()):
                yield (f"It is valid, but for another $ζ$: with yours, (14) is false in entry {i + 1}.",)
        if name == "U" and self._is_right("V") and not self._basis("U")[0].equals(self._basis("V")[0]):
            yield ("It is valid, but is not the inverse of the $V$ that was given.",)

    def _own(self, M: Matrix) -> Matrix:
        return Matrix(self.field, M.entries)

    def _reader(self, name: str) -> Reader:
        return Reader(name, self.names, lambda: _derived_values(self.geometry, name))

    def _vector(self, name: str) -> Matrix:
        if name in ("lam", "zeta") and self.solution.met.any():
            raise InputError(f"x* lies on a kink, where ∇g is not one vector, so {name} is not marked. See d.kkt.")
        size = {"x_star": self.p, "lam": self.A.height, "zeta": self.C.height}.get(name, 4)
        labels = [x.name for x in self.model.x] if name == "x_star" else []
        return Matrix.of(self.field, self._reader(name).vector(self.answer[name], size, labels))

    def _x_star(self) -> Iterator[Fault]:
        x, best = self._vector("x_star"), self._own(self.solution.x_star)
        for row in np.flatnonzero(~(self.C @ x - self._own(self.model.d)).nonnegative()):
            yield "It is outside the domain: it needs ", sympy.Ge(self.model.slack(row), 0, evaluate=False), "."
        for row in np.flatnonzero((self.A @ (x - best)).nonzero_rows()):
            fitted = (self.A @ best).to_sympy()[row]
            if row < self.model.A.height and self.geometry.truth.is_fitted:
                yield f"It does not fit the exact data: row {row + 1} of $Ax$ should be ", fitted, "."
            yield (
                "It is off the solution set, where ",
                sympy.Eq(self.A[[row]].times(self.model.x)[0], fitted, evaluate=False),
                ".",
            )
        if not (x - best).is_zero():
            yield (
                "It fits the data, but does not minimise $g$: another point of the solution set has a smaller value.",
            )

    def _zeta(self) -> Iterator[Fault]:
        zeta = self._vector("zeta")
        for row in np.flatnonzero(~zeta.nonnegative()):
            yield (f"$ζ ≥ 0$ fails in entry {row + 1}.",)
        for row in np.flatnonzero(zeta.nonzero_rows() & ~self.solution.active):
            fails = f"Complementary slackness fails: entry {row + 1} of $ζ$ is positive, and so is "
            yield fails, self.model.slack(row), " at $x*$."
        if self.A.T.solve(self._own(self.solution.grad_g) - self.C.T @ zeta) is None:
            yield ("(14) fails: no $λ$ makes $∇g(x*) = Aᵀλ + ζ$.",)

    def _left_by_lam(self) -> Matrix:
        return self._own(self.solution.grad_g) - self.A.T @ self._vector("lam")

    def _lam(self) -> Iterator[Fault]:
        if not follows_from(self.C[self.solution.active], self._left_by_lam().T).all():
            yield ("(14) fails: $∇g(x*) − Aᵀλ$ is not a valid $ζ$, which is non-negative and zero off the boundary.",)

    def _dims(self) -> Iterator[Fault]:
        return self._counts("dims", "p", RANKS, self.geometry.construction.dims)

    def _true_dims(self) -> Iterator[Fault]:
        return self._counts("true_dims", "q", SPANS, self.geometry.faces.dims)

    def _counts(self, name: str, letter: str, formulas: Sequence[str], right: Sequence[int]) -> Iterator[Fault]:
        for low, formula, given, value in zip("₀₁₂₃", formulas, self._vector(name).to_sympy(), right, strict=True):
            if given != value:
                yield f"${letter}{low} = {formula}$ is not ", given, "."

    def _read_basis(self, name: str) -> tuple[Coordinates, bool]:
        """The V that this part gives, and whether it holds rounded floats. A whole matrix is split by (16).

        Raises `WrongDimensionError` for a matrix that is not square, or a U with no inverse.
        """
        reader, dims = self._reader(name), self.geometry.construction.dims
        entries, widths = reader.blocks(self.answer[name], self.p, by_rows=name == "U")
        if entries.shape != (self.p, self.p):
            shape = " × ".join(map(str, entries.shape[:: -1 if name == "U" else 1]))
            raise WrongDimensionError(f"It is {shape}, but must be {self.p} × {self.p}, and have an inverse.")
        columns, factors = zip(*map(without_root, entries.T), strict=True)
        whole = Matrix.of(self.field, columns)
        if name == "V":
            return Coordinates(whole.T, tuple(widths or dims), factors), reader.has_rounding
        if whole.rank < self.p:
            raise WrongDimensionError(f"It has rank {whole.rank}, and so no inverse.")
        return Coordinates(whole.inverse(), tuple(widths or dims), tuple(1 / f for f in factors)), reader.has_rounding

    def _U(self) -> Iterator[Fault]:
        return self._against_15("U", "For $V = U⁻¹$, ")

    def _V(self) -> Iterator[Fault]:
        return self._against_15("V", "")

    def _against_15(self, name: str, lead: str) -> Iterator[Fault]:
        V, has_rounding = self._basis(name)
        conditions = conditions_15(self.geometry, V.blocks)
        for statement in (statement for statement, met in conditions.met.items() if not met):
            if has_rounding and statement.endswith("= 0"):
                raise InputError(f"{name} holds rounded floats, so {statement} cannot be decided. Give exact entries.")
            yield (f"{lead}(15) needs that ${statement}$.",)
        if not conditions.invertible:
            yield (f"$V$ meets (15), but has rank {conditions.rank}, and so no inverse.",)

    def _given_basis(self) -> Coordinates | None:
        return next((self._basis(name)[0] for name in "VU" if self._is_right(name)), None)

    def _cone(self, name: str, stem: str, dims: Sequence[int]) -> tuple[ConeReader, list[sympy.Expr]]:
        reader = ConeReader(self._reader(name), stem, dims, getattr(self.c, "name", "c"))
        return reader, list(reader.forms(self.answer[name]))

    def _support(self) -> Iterator[Fault]:
        reader, forms = self._cone("support", "v", self.geometry.construction.dims)
        V = (given := self._given_basis()) or Coordinates.of(self.geometry.transform.V, self.field)
        cone = RightCone.papers(V, ~self.solution.x_star.nonzero_rows())
        for fault in cone.faults(forms, reader.symbols, self.c):
            yield self._placed(fault, V, "V", is_given=given is not None, awaits_basis=given is None)

    def _true_support(self) -> Iterator[Fault]:
        """In the answer's own basis where that suits the true faces. Otherwise u is in W, and v in the paper's V."""
        faces, paper = self.geometry.faces, self.geometry.construction
        reader, forms = self._cone("true_support", "u", faces.dims)
        W, given, in_v = Coordinates.of(self.geometry.basis, self.field), self._given_basis(), "v" in reader.letters
        V = None if paper.obstacle else Coordinates.of(self.geometry.transform.V, self.field)
        fits = V is not None and V.suits(faces)
        if given is not None and given.suits(faces):
            # Where the worked solution's V is not its W, its own u must still pass beside that V.
            bases = [given, *[W] * (not in_v and V is not None and given.equals(V))]
        elif in_v and not fits:
            raise InputError("The true cone cannot be written in v here, as V does not span the true faces. Use u.")
        else:
            bases = [V if in_v and V is not None else W]
        faults = [next(RightCone.true(B, faces).faults(forms, reader.symbols, self.c), None) for B in bases]
        if faults[0] and all(faults):
            letter = "W" if bases[0] is W else "V"
            yield self._placed(faults[0], bases[0], letter, bases[0] is given, awaits_basis=given is None and fits)

    def _placed(self, fault: Fault, basis: Coordinates, letter: str, is_given: bool, awaits_basis: bool) -> Fault:
        """A cone's fault, with the basis that it was found in."""
        if is_given:
            return *fault, " That is in the basis that you gave."
        for name in (name for name in "VU" if awaits_basis and name in self.answer):
            return (f"It cannot be checked until ${name}$ is right.",)
        shown = (f"${letter} =$ ", basis.to_sympy()) if self.p <= BASIS_SHOWN else (f"${letter}$",)
        return (
            *fault,
            " That is in the worked solution's basis ",
            *shown,
            "." + " Give $V$ to use your own." * awaits_basis,
        )


def _derived_values(geometry: Geometry, name: str) -> Sequence[sympy.Expr]:
    """The numbers that the worked solution prints for a part."""
    if name == "x_star":
        return geometry.solution.x_star.to_sympy()
    if name in ("lam", "zeta"):
        return getattr(geometry.multipliers, name).to_sympy()
    if name == "true_support":
        return geometry.limit.inequalities()
    if name.endswith("dims") or geometry.construction.obstacle:
        return ()
    transform = geometry.transform
    if name == "support":
        return (*transform.law.inequalities(), *transform.law.inequalities(sympy.S.Zero))
    return [value for k in Block for value in (transform.U(k) if name == "U" else transform.V.to_sympy(k))]
