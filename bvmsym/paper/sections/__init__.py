"""The preprint's other statements, for any model."""
