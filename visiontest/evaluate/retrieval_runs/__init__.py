"""Scoring retrieval runs, after Koutsoudis, Ioannakis, Pratikakis and Chamzas, "RETRIEVAL3D"."""

from visiontest.evaluate.retrieval_runs.protocol import retrieval

__all__ = ["retrieval"]
