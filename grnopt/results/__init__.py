"""What a run gives back, how it scores, and what it predicts."""
