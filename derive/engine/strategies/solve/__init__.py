"""Solving equations."""
