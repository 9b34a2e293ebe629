"""Proposition 3's bound and Lemma 2's envelopes."""
