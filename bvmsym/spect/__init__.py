"""Emission tomography: Sections 2, 6.3 and 6.4."""
