"""Our speed beside MediaPipe's. Run `python -m benchmarks.speed --help`."""
