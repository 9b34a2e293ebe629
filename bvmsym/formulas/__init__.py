"""SymPy formulas as sums of terms, their stable rewrites, and the one boundary at which they become code."""
