"""Text to a syntax tree, which has no shapes yet."""
