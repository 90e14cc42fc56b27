"""A map with a case and its nearest beside it. The app draws it with these scripts, and so does a file of its own."""
