"""The web API: one thin module for each way into the service, and what they share."""
