"""Scoring retrieval runs, after Koutsoudis, Ioannakis, Pratikakis and Chamzas."""
