"""Algorithms that should give the clean image back."""
