"""Lemma 2's bounds on the log posterior."""

import numpy as np

from bvmsym.arrays import Array
from bvmsym.paper.bound.constants import Constants, Setup, norm
from bvmsym.theory.blocks import Block


def envelopes(setup: Setup, k: Constants, v: Array, as_printed: bool = False) -> tuple[Array, Array]:
    """Lower and upper bounds on [h_Y(x) - h_Y(x*)]/σ², at points v of the neighbourhood along the last axis.

    As printed, the term linear in v₀ has the wrong sign. The mended form also follows the lemma's proof, which has δ₊
    where the statement has δ₀ and δ₁, and γ² under the cross term.
    """
    v0, v1, v2, v3 = (v[..., setup.part(block)] for block in Block)
    slopes = setup.slopes.copy()
    slopes[setup.part(0)] *= -1 if as_printed else 1
    middle = v @ slopes + (((v0 @ setup.H00) * v0).sum(axis=-1) + ((v1 @ setup.B[1, 1]) * v1).sum(axis=-1)) / 2
    first, second = k.deltas[:2] if as_printed else (k.delta_plus, k.delta_plus)
    width = (first * k.own_kappa_A * (v0**2).sum(axis=-1) + second * k.kappa_B * (v1**2).sum(axis=-1)) / 2
    width = width + k.delta_a * np.abs(v2).sum(axis=-1) + k.delta_b * np.abs(v3).sum(axis=-1)
    width = width + norm(setup.B[1, 0]) * k.deltas[0] * k.deltas[1] / setup.scales[2 if as_printed else 3]
    return middle - width, middle + width
