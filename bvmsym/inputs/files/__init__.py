"""Matrices and vectors in files."""
