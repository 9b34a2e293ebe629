"""Densities that are not both log-concave and smooth: several modes, heavy tails, cusps and poles."""
