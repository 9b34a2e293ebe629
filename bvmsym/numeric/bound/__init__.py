"""Proposition 3's bound on the distance, under a repaired reading, and Lemma 2's envelopes."""
