"""What the API and the pages run on: workers, group commit, deadlines, health, and who is asking."""
