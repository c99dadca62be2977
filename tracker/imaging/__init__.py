"""Crops, placements, the point scheme, kernels, and running a network."""
