"""A file becomes a Table, and a Table with a Setup becomes a Dataset. Nothing here knows a learner."""
