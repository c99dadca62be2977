"""Accuracy, the papers' tables, speed beside the peers, and load."""
