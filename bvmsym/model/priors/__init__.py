"""Priors, each given by the formula of its terms."""
