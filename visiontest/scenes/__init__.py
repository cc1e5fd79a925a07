"""The renderer of synthetic scenes with geometric truth."""
