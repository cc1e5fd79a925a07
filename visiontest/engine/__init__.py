"""The loop that every image task shares: load, degrade, call, score."""
