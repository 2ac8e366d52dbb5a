"""What the data says of a fit's parameters: shrunken estimates, intervals, and an ensemble of models."""
