"""A 3D head, fitted to photos and rendered with new expressions and poses."""
