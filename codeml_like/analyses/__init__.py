"""Fits, tests, posteriors and pairwise distances. They return plain results."""
