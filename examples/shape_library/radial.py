"""A shape descriptor: how far the contour lies from its center."""

import numpy as np

SHARES = np.linspace(0, 1, 32)


def describe(points):
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    return np.quantile(radii, SHARES)


def distance(first, second):
    return np.abs(first - second).sum()
