"""RTSP cameras that the server reads into sessions."""
