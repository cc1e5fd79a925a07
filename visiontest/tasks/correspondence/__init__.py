"""Finding the same points in two images."""
