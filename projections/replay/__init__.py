"""From a tape to standings: the fold, and the two ways of driving it."""
