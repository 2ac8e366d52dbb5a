"""What responds, when, and with what else: an answer that data holds even where it identifies no network."""
