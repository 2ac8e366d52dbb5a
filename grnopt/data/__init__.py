"""Data sets, their inputs and their units. Nothing here parses a file."""
