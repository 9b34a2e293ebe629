"""The paper's other statements, as computations on any model."""
