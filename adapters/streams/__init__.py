"""Taking events from a message broker."""
