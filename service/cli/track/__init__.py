"""`steadyface track`: from a video or images on disk to JSON Lines, CSV or an overlay video."""
