"""Finding faces in a whole frame."""
