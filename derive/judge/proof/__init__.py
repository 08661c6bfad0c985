"""The symbolic half of the judge. docs/trust.md says which files are trusted."""
