"""Calling algorithms, in parallel and safely."""
