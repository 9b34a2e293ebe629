"""Noise families and their links."""
