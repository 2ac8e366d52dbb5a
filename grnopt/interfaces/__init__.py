"""What plugins implement, and the values that they exchange with the core."""
