"""Rebuilds the models that the tracker ships with, from folders of labelled images."""
