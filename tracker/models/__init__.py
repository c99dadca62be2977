"""The shipped model files, and how a folder of them is read and written."""
