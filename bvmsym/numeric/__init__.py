"""Laws, posteriors, samplers, distances and estimators, in floating point. Each result carries its error."""
