"""Tasks with their hints, marks, and problem sheets."""
