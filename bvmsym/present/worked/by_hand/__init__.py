"""The steps of a small problem, line by line. The records come from `teaching.steps`."""
