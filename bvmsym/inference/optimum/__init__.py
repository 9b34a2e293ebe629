"""The mode of a posterior that may be large or improper. Nothing here needs its mass."""
