"""The statistics that every method shares: least squares, noise, priors, edge prices and uncertainty."""
