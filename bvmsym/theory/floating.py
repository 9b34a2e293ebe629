"""The derivation in floats."""

from bvmsym.theory.analysis import Analysis, analyse
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import solve


def in_floats(problem: Problem) -> Analysis:
    return analyse(problem, solve(problem))
