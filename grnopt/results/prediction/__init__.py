"""What a result says of experiments that have not been done, and which of them to do."""
