"""A syntax tree to a term."""
