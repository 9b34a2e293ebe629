"""One step of the double description method: a cone's edges, after a further inequality cuts it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Ray = TypeVar("Ray")


def cut_rays(
    rays: Sequence[tuple[Ray, int]], signs: Sequence[int], bit: int, dimension: int, crossing: Callable[[int, int], Ray]
) -> list[tuple[Ray, int]]:
    """Each ray comes with a bit for each inequality that is tight on it, and `bit` is that of the new one.

    `signs` are the new inequality's on the rays, and `dimension` is that of the space, less the cone's lines.
    `crossing(i, j)` is the ray between the inner ray i and the outer ray j on which the new inequality is tight.
    """
    kept = [(ray, tight if sign else tight | bit) for (ray, tight), sign in zip(rays, signs, strict=True) if sign >= 0]
    inside = [i for i, sign in enumerate(signs) if sign > 0]
    for j, (_, outer) in enumerate(rays):
        for i in inside if signs[j] < 0 else ():
            shared = rays[i][1] & outer
            # Two rays are neighbours when no third is tight wherever both are.
            if shared.bit_count() >= dimension - 2 and sum(tight & shared == shared for _, tight in rays) == 2:
                kept.append((crossing(i, j), shared | bit))
    return kept
