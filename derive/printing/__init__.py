"""Terms as LaTeX and as typed text."""
