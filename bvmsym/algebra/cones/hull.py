"""Polyhedra in a few dimensions, held by their generators in whole numbers, and cut one half-space at a time.

A point θ is a tuple (tθ, t) with t > 0, and a direction has t = 0. A form f stands for the half-space f·(θ, 1) ≥ 0.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import mul

from bvmsym.algebra.cones.double_description import cut_rays

Vector = tuple[int, ...]


def dot(first: Vector, second: Vector) -> int:
    return sum(map(mul, first, second))


def negated(vector: Vector) -> Vector:
    return tuple(-entry for entry in vector)


def primitive(entries: Sequence[int]) -> Vector:
    divisor = math.gcd(*entries)
    return tuple(entry // divisor for entry in entries) if divisor > 1 else tuple(entries)


def combined(weights: Iterable[int], vectors: Sequence[Vector]) -> Vector:
    weights = tuple(weights)
    return primitive([dot(weights, column) for column in zip(*vectors, strict=True)])


class Hull:
    """The cone that the lines and rays generate. Each ray comes with a bit for each form that vanishes on it."""

    def __init__(self, lines: Sequence[Vector], rays: Sequence[tuple[Vector, int]], forms: Sequence[Vector]) -> None:
        self.lines, self.rays, self.forms = tuple(lines), tuple(rays), tuple(forms)

    @classmethod
    def space(cls, size: int) -> Hull:
        return cls([tuple(int(i == j) for j in range(size)) for i in range(size)], (), ())

    @classmethod
    def generated(cls, lines: Sequence[Vector], rays: Sequence[Vector], size: int) -> tuple[list[Vector], list[Vector]]:
        """The equations and the facets of the cone that some vectors generate: its dual's own generators."""
        dual = cls.space(size).meet(*lines).cut(*rays)
        return list(dual.lines), [ray for ray, _ in dual.rays]

    @property
    def vectors(self) -> list[Vector]:
        return [*(ray for ray, _ in self.rays), *self.lines]

    @property
    def has_points(self) -> bool:
        return any(ray[-1] for ray, _ in self.rays)

    def cut(self, *forms: Vector) -> Hull:
        hull = self
        for form in forms:
            hull = hull._cut(form)
        return hull

    def meet(self, *forms: Vector) -> Hull:
        return self.cut(*(side for form in forms for side in (form, negated(form))))

    def crosses(self, form: Vector) -> bool:
        """Whether the form is negative somewhere."""
        return any(dot(form, ray) < 0 for ray, _ in self.rays) or any(dot(form, line) for line in self.lines)

    @cached_property
    def facets(self) -> dict[Vector, Hull]:
        """Each facet, by a form that vanishes on it."""
        members: dict[int, Vector] = {}
        for bit, form in enumerate(self.forms):
            members.setdefault(sum(1 << k for k, (_, tight) in enumerate(self.rays) if tight >> bit & 1), form)
        members.pop((1 << len(self.rays)) - 1, None)
        return {
            form: Hull(self.lines, [ray for k, ray in enumerate(self.rays) if mask >> k & 1], self.forms)
            for mask, form in members.items()
            if not any(mask != other and mask & other == mask for other in members)
        }

    def _cut(self, form: Vector) -> Hull:
        bit = 1 << len(self.forms)
        for k, line in enumerate(self.lines):
            if slope := dot(form, line):
                ray, size = (line, slope) if slope > 0 else (negated(line), -slope)
                others = (*self.lines[:k], *self.lines[k + 1 :])
                lines = [combined((size, -dot(form, other)), (other, ray)) for other in others]
                rays = [(combined((size, -dot(form, old)), (old, ray)), tight | bit) for old, tight in self.rays]
                return Hull(lines, [*rays, (ray, bit - 1)], (*self.forms, form))
        values = [dot(form, ray) for ray, _ in self.rays]
        if min(values, default=1) > 0:
            return self

        def crossing(i: int, j: int) -> Vector:
            return combined((values[i], -values[j]), (self.rays[j][0], self.rays[i][0]))

        rays = cut_rays(self.rays, values, bit, len(form) - len(self.lines), crossing)
        return Hull(self.lines, rays, (*self.forms, form))
