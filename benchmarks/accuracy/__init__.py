"""How right and how steady the results are."""
