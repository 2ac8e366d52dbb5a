"""Data sets, and the reading of the files that hold them."""
