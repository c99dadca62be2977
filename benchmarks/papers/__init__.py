"""The tables and figures of the two papers, on our data."""
