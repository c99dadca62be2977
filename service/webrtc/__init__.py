"""Live video through aiortc."""
