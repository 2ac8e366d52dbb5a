"""Public data sets and seeded simulators."""
