"""Arrays in, a metric out. Nothing here reads a file or draws a figure."""
