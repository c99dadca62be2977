"""Sessions: each takes a frame and gives a result. Redis lets replicas share them."""
