"""The vocabulary: items, datasets, algorithms, metrics and results."""
