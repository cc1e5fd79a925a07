"""Assertions, properties and baselines."""
