"""Compressive Tracking: section 3.2 of the fusion paper."""
