"""Proofs that a person can follow."""
