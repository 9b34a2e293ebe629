"""Linear, quadratic and smooth convex programmes."""
