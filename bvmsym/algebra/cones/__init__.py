"""Polyhedral cones and polyhedra."""
