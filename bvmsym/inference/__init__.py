"""Densities on polyhedra, and posteriors: their modes, integrals and draws."""
