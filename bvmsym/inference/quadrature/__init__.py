"""Integrals of log-concave densities in up to three dimensions, and laws tabulated from integrals."""
