"""The Active Appearance Model, constrained by temporal matching and face segmentation."""
