"""Reading pictures, video files and cameras, and writing overlays."""
