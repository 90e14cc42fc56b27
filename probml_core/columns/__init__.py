"""From a table's columns to a matrix of numbers: the `Encoder`, and a file for each kind of block."""
