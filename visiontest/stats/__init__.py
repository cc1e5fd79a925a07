"""Reductions, intervals, paired tests and rankings, on plain arrays."""
