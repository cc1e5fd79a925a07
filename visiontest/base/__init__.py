"""Errors, settings and the current run. Nothing here imports NumPy."""
