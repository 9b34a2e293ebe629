"""Markov chains: one driver, its kernels, and the checks of a run."""
