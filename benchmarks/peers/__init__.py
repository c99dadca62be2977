"""Other people's trackers. They import nothing from `tracker`, so they run in any interpreter."""
