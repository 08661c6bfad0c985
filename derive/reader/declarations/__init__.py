"""The lines of `given` to a context."""
