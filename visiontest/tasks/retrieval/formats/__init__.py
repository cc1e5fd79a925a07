"""The files that retrieval runs and their truth come in."""
