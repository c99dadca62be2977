"""One followed face, by each method."""
