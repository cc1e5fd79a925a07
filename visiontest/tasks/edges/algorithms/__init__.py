"""Reference edge detectors. Each function returns an `Algorithm` that maps an image to a boolean map.

A parameter that is left out is searched over its usual range, and has a default where nothing searches.
A number fixes it, and a `Range` replaces its range. Absolute thresholds are in gray levels of an 8-bit image.
"""
