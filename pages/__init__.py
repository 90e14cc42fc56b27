"""One short script for each page: widgets in, a core call, figures out."""
