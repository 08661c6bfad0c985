"""Likelihoods, estimates and posteriors."""
