"""Reading and writing files, on plain arrays."""
