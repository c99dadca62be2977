"""Learned weights that belong to no one network."""

from typing import NamedTuple

from tracker.imaging.points import Doubles


class AssociationWeights(NamedTuple):
    of_terms: Doubles
    """One for each of `tracker.tracks.association.cost_terms`."""
