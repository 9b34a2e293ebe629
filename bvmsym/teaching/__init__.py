"""Exercises, and the marking of answers."""
