"""Probability laws: what all of them offer, and the named ones, each with its exact form and its numbers."""
