"""What is read from a finished fit."""
