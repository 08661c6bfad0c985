"""Named moves: the tables of rewrite rules that strategies show as steps."""
