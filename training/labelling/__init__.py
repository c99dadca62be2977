"""Labelling plain photos: first by the teacher, then by a student for the faces it missed."""
