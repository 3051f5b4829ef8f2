"""Pure folds from events to standings, boards, statements and comparisons."""
