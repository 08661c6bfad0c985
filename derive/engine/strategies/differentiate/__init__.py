"""Gradients, Jacobians and Hessians."""
