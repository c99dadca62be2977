"""Learned weights that belong to no one network."""

from typing import NamedTuple

from tracker.imaging.points import Doubles


class AssociationWeights(NamedTuple):
    of_terms: Doubles
    """(2, terms): from `tracker.tracks.association.cost_terms` to the log odds of another person,
    and of nobody, against the track's own person."""
