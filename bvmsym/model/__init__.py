"""Noise families, priors, domains, and the values that users give for them."""
