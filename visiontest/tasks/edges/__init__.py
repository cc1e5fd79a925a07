"""Edge detectors: Berkeley's boundary benchmark, and the ROC framework's search of parameters."""
