"""The judge: a proof search and a refuter, each a check on the other."""
