"""How far the limit is from the posterior, worked out from the limit alone."""
