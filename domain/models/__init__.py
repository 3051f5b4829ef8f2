"""Rating models. A model proposes a change for each player of a match, and the ladder then shapes it."""
