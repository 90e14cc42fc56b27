"""Data in, a Plotly figure out, for the app and the report alike."""
