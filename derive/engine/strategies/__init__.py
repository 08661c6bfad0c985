"""For each goal, the moves to make and their order."""
