"""What webcams do to faces, done to training pictures."""
