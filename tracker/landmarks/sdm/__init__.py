"""The Supervised Descent Method: section 3.1 of the fusion paper."""
