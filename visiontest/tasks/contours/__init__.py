"""Recognition from incomplete contours, after Ghosh and Petkov."""
