"""The web pages: the ladder for players, the dispute desk for moderators."""
