"""The exact division of a parameter space into cases, lower-dimensional ones included."""
