"""What a run gives back, and the files that hold it."""
