"""One thin module for each way into the service."""
