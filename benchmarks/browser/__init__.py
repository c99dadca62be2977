"""The browser module in real Chromium, with a video file as its camera."""
