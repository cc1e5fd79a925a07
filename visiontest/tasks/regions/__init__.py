"""Segmentations into regions, against those that people drew."""
