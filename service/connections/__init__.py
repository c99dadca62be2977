"""uvicorn's protocols, extended. Nothing else reaches inside uvicorn."""
