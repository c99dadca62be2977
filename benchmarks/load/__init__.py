"""How the service behaves under load. Run `python -m benchmarks.load --help`."""
