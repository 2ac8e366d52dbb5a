"""Finding parts, and running methods with them."""
