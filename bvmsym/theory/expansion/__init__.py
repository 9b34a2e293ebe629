"""The rescaled exponent and constraints beyond their limits, as series in σ and γ."""
