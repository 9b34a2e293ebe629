"""The claims, in the order of the paper. A note is in this project's words."""

from bvmsym.paper.claim import Claim
from bvmsym.paper.claims import bounds, examples, geometry, models, theorems, tomography


def all_claims() -> list[Claim]:
    return [
        *examples.claims(),
        *(claim for part in (models, geometry, theorems, bounds, tomography) for claim in part.CLAIMS),
    ]
