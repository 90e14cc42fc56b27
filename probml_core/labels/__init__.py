"""What is known of each row's label: the `Targets`, and any raters' single answers."""
