"""Each kit's history as arrays, and the pieces that it is stored in."""
