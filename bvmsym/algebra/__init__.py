"""Ranks, null spaces, cones and convex programmes, for each kind of number."""
