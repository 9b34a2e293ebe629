"""The true posterior beside its limit: distance, convergence and coverage."""
