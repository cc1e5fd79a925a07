"""Masks and class maps against their truth."""
