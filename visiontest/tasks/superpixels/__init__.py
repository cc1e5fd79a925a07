"""Neubert and Protzel's superpixel benchmark: quality against human segmentations, and stability."""
