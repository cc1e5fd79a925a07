"""Shi and Malik's normalized cuts, on a shrunk image.

Regions are cut in two along their second generalized eigenvector, always the one whose cut is cheapest.
Unlike cutting all at once, which needs an eigenvector for each segment, this reaches thousands of segments.
"""

import heapq
import math
from typing import Any

import numpy as np

from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array, Floats, Mask
from visiontest.tasks.superpixels.algorithms.common import DEFAULT_COUNT, as_rgb, neighbor_pairs, reference

# Every cut costs something, so that single odd pixels are not cut off first.
_LEAST_AFFINITY = 0.02
_DENSE_NODES = 150


def normalized_cuts(*, sigma: float | None = None, longest_side: int = 160) -> Algorithm:
    """Superpixels by Shi and Malik's normalized cuts, on a shrunk image.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    sigma : float, optional
        The Lab difference at which neighbors stop being alike; 1 to 16, by default 4.
    longest_side : int
        A larger image is shrunk to this many pixels along its longer side before it is cut. It is never tuned.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with exactly that many superpixels.

    Examples
    --------
    Four flat rectangles, of 8×8, 8×12, 12×8 and 12×12 pixels:

    >>> image = np.zeros((20, 20), np.uint8)
    >>> image[8:] += 80
    >>> image[:, 8:] += 160
    >>> labels = vt.algorithms.normalized_cuts()(image, 4)
    >>> sorted(np.unique(labels, return_counts=True)[1].tolist())
    [64, 96, 96, 144]
    """
    ranges = {"sigma": Range(1, 16, log=True)}
    return reference("normalized_cuts", _normalized_cuts, ranges, ["sigma"], sigma=sigma, longest_side=longest_side)


def _normalized_cuts(image: Array, n_segments: int = DEFAULT_COUNT, *, sigma: float = 4, longest_side: int) -> Array:
    from skimage.color import rgb2lab
    from skimage.transform import resize

    height, width = image.shape[:2]
    shrink = min(longest_side / max(height, width), 1)
    rows, columns = max(round(height * shrink), 1), max(round(width * shrink), 1)
    small = rgb2lab(resize(as_rgb(image), (rows, columns), anti_aliasing=shrink < 1))
    labels = _cut_repeatedly(_affinities(small, sigma), n_segments).reshape(rows, columns)
    ys, xs = ((2 * np.arange(side) + 1) * cells // (2 * side) for cells, side in ((rows, height), (columns, width)))
    return labels[np.ix_(ys, xs)]


def _affinities(lab: Array, sigma: float) -> Any:
    from scipy.sparse import coo_array

    colors = lab.reshape(-1, 3)
    first, second, distance = neighbor_pairs(lab.shape, diagonal=True)
    likeness = np.exp(-np.sum((colors[first] - colors[second]) ** 2, axis=1) / (2 * sigma**2))
    graph = coo_array(((likeness + _LEAST_AFFINITY) / distance, (first, second)), shape=(len(colors), len(colors)))
    return (graph + graph.T).tocsr()


def _cut_repeatedly(graph: Any, count: int) -> Array:
    labels = np.zeros(graph.shape[0], np.int32)
    queue: list[tuple[float, int, Array, Any, Mask]] = []

    def offer(nodes: Array, own_graph: Any) -> None:
        if len(nodes) > 1:
            cost, side = best_cut(own_graph)
            heapq.heappush(queue, (cost, int(nodes[0]), nodes, own_graph, side))

    offer(np.arange(len(labels)), graph)
    for label in range(1, min(count, len(labels))):
        _, _, nodes, own_graph, side = heapq.heappop(queue)
        labels[nodes[side]] = label
        for part in (side, ~side):
            if isinstance(own_graph, np.ndarray):
                offer(nodes[part], own_graph[np.ix_(part, part)])
            else:
                part_graph = own_graph[part][:, part]
                offer(nodes[part], part_graph.toarray() if part.sum() <= _DENSE_NODES else part_graph)
    return labels


def best_cut(graph: Any) -> tuple[float, Mask]:
    """The least normalized cut among all thresholds of the eigenvector, and the nodes on one side of it."""
    degrees = graph.sum(axis=1) + 1e-9
    order = np.argsort(_second_eigenvector(graph, degrees), kind="stable")
    rank = np.argsort(order)
    if isinstance(graph, np.ndarray):
        first, second = np.nonzero(graph)
        weights = graph[first, second]
    else:
        entries = graph.tocoo()
        first, second, weights = entries.row, entries.col, entries.data
    # As a node crosses over, its edges to later nodes join the cut and those to earlier ones leave it.
    cuts = np.cumsum(np.bincount(rank[first], weights * np.sign(rank[second] - rank[first]), len(order)))[:-1]
    volumes = np.cumsum(degrees[order])[:-1]
    costs = cuts / volumes + cuts / (degrees.sum() - volumes)
    best = int(np.argmin(costs))
    return float(costs[best]), rank <= best


def _second_eigenvector(graph: Any, degrees: Floats) -> Floats:
    """Of (D − W) y = λ D y. The first, a constant, is taken out, so that a region in pieces falls apart."""
    from scipy import linalg, sparse
    from scipy.sparse.linalg import LinearOperator, eigsh, splu

    root = np.sqrt(degrees)
    constant = root / math.sqrt(degrees.sum())
    if isinstance(graph, np.ndarray) or len(root) <= _DENSE_NODES:
        dense = graph if isinstance(graph, np.ndarray) else graph.toarray()
        laplacian = (np.diag(degrees) - dense) / np.outer(root, root) + 3 * np.outer(constant, constant)
        return linalg.eigh(laplacian, subset_by_index=(0, 0), check_finite=False)[1][:, 0] / root
    shifted = (sparse.diags_array(degrees * (1 + 1e-7)) - graph).tocsc()
    factors = splu(shifted, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})

    def inverse(vector: Floats) -> Floats:
        solved = root * factors.solve(root * (vector - constant * (constant @ vector)))
        return solved - constant * (constant @ solved)

    start = np.random.default_rng(0).standard_normal(len(root))
    operator = LinearOperator(graph.shape, inverse, dtype=float)
    return eigsh(operator, k=1, v0=start, ncv=8, tol=1e-3)[1][:, 0] / root
