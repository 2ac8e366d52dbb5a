"""The method `pio`: many evolutionary searches, and what they agree on."""
