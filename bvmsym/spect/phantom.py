"""A synthetic slice, shaped like a pelvis. It comes from no patient."""

from dataclasses import dataclass

import numpy as np

from bvmsym.inputs.arguments import count

WATER = 0.15  # per cm, at 140 keV


@dataclass(frozen=True, eq=False)
class Phantom:
    activity: np.ndarray
    attenuation: np.ndarray
    regions: dict[str, np.ndarray]


def phantom(size: int = 48) -> Phantom:
    """Soft tissue, the bones of a pelvis, two hot spots and a cold one, on a background of exactly zero."""
    size = count("size", size, 4, 2048)
    down, across = (np.indices((size, size)) + 0.5) * 2 / size - 1

    def ellipse(x: float, y: float, a: float, b: float, tilt: float = 0) -> np.ndarray:
        u, v = across - x, down - y
        return np.asarray(
            np.hypot((u * np.cos(tilt) + v * np.sin(tilt)) / a, (v * np.cos(tilt) - u * np.sin(tilt)) / b) <= 1
        )

    body = ellipse(0, 0, 0.86, 0.62)
    bone = ellipse(-0.5, 0.1, 0.11, 0.34, -0.55) | ellipse(0.5, 0.1, 0.11, 0.34, 0.55) | ellipse(0, 0.4, 0.22, 0.1)
    hot, lesion, cold = (
        ellipse(-0.08, -0.33, 0.17, 0.13),
        ellipse(0.52, 0.08, 0.09, 0.1),
        ellipse(0.24, -0.3, 0.13, 0.14),
    )
    activity = np.select([hot, lesion, cold, bone, body], [200.0, 220, 0, 110, 40])
    regions = {"hot spot": hot, "lesion": lesion, "cold spot": cold & ~hot, "tissue": ellipse(0, 0.05, 0.25, 0.15)}
    return Phantom(activity, WATER * body * (1 + 0.4 * bone), {k: mask for k, mask in regions.items() if mask.any()})
