"""A claim: a printed value, a way to derive it, the editorial word on record, and any correction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from sympy import Basic

from bvmsym.paper.values import agree

Label = Literal["holds", "conditional", "misprint", "false"]
Evidence = Literal["exact identity", "exact instances", "numerical"]


@dataclass(frozen=True)
class Condition:
    """What makes a claim true, and the derived value when that is so."""

    text: str
    derive: Callable[[], Any]


@dataclass(frozen=True)
class Claim:
    id: str
    location: str
    subject: str
    printed: Any
    """A value, or a function that works out the printed formula on the witness."""
    derive: Callable[[], Any]
    label: Label = "holds"
    evidence: Evidence = "exact instances"
    condition: Condition | None = None
    note: str = ""
    witness: str = ""
    """Python that shows the derived value, through the public interface."""
    featured: bool = False
    """Whether the summary's table of examples shows it."""
    finding: str = ""
    """A line for the summary, where it changes a conclusion."""
    corrected: Any = None
    """Unless the claim holds: the right value, worked out apart from the engine. The derived value must equal it."""


@dataclass(frozen=True)
class Result:
    claim: Claim
    printed: Any = None
    derived: Any = None
    agrees: bool = False
    agrees_under_condition: bool | None = None
    failure: str | None = None
    """Why the check did not run."""
    agrees_with_correction: bool | None = None

    @property
    def bears_out(self) -> bool:
        """Whether the check ran, and found what the label and any correction say."""
        if self.failure is not None or self.agrees != (self.claim.label == "holds"):
            return False
        if self.claim.label != "holds" and not self.agrees_with_correction:
            return False
        return self.claim.label != "conditional" or bool(self.agrees_under_condition)


def formula(work_out: Callable[[], Any], by_hand: Any) -> Callable[[], Any]:
    """A printed formula that the engine works out on a witness, and must find to have the value worked out by hand."""

    def printed() -> Any:
        if not agree(by_hand, value := work_out()):
            raise ValueError(f"the printed formula gives {value}, but by hand it gives {by_hand}")
        return value

    return printed


def check(claim: Claim) -> Result:
    try:
        printed, derived = (
            claim.printed() if callable(claim.printed) and not isinstance(claim.printed, Basic) else claim.printed,
            claim.derive(),
        )
        under = None if claim.condition is None else agree(printed, claim.condition.derive())
        is_corrected = None if claim.corrected is None else agree(claim.corrected, derived)
        return Result(claim, printed, derived, agree(printed, derived), under, agrees_with_correction=is_corrected)
    except Exception as error:  # one broken check must not hide the others; it is reported, and fails the run
        return Result(claim, failure=f"{type(error).__name__}: {error}")
