"""Reference superpixel algorithms. Each function returns a named `Algorithm`.

Each is called as `fn(image, n_segments=250)`. A keyword that is left out keeps its default and may be tuned
within its range; one that is given is fixed. Felzenszwalb, quick shift and mean shift take no count, and have
a `CountRange` instead.
"""
