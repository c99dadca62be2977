"""MediaPipe through the same doors. These modules run in its interpreter, not in ours."""
