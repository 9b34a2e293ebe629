"""Large sparse Poisson models with a pairwise prior. Nothing here forms a dense p × p matrix."""
