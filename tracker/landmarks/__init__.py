"""Putting 68 points on a face, and telling how far to trust them."""
