"""The lazy greedy loop of entropy rate superpixels."""

import math

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Floats
from visiontest.core.kernels import kernel

Indices = NDArray[np.int32]


@kernel()
def _x_log_x(value: float) -> float:
    return value * math.log2(value) if value > 0 else 0.0


@kernel()
def _entropy_gain(weight: float, first_loop: float, second_loop: float) -> float:
    """Choosing an edge moves its weight out of the self-loops at its two ends."""
    before = _x_log_x(first_loop) + _x_log_x(second_loop)
    return before - _x_log_x(first_loop - weight) - _x_log_x(second_loop - weight) - 2 * _x_log_x(weight)


@kernel()
def _balance_gain(first_share: float, second_share: float) -> float:
    """The change in the entropy of cluster sizes. The 1 for a cluster less is the same for all edges, so left out."""
    return _x_log_x(first_share) + _x_log_x(second_share) - _x_log_x(first_share + second_share)


@kernel()
def _root(parent: Indices, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel()
def _sink(gains: Floats, edges: Indices, place: int, size: int) -> None:
    """Restore a max-heap with four children a node, which touches fewer cache lines than one with two."""
    gain, edge = gains[place], edges[place]
    while 4 * place + 1 < size:
        best = 4 * place + 1
        for child in range(best + 1, min(best + 4, size)):
            if gains[child] > gains[best]:
                best = child
        if gains[best] <= gain:
            break
        gains[place], edges[place] = gains[best], edges[best]
        place = best
    gains[place], edges[place] = gain, edge


@kernel()
def grow_forest(first: Indices, second: Indices, weights: Floats, nodes: int, trees: int, balance: float) -> Indices:
    """Each node's root. Gains only fall, so an edge that stays on top after its gain is renewed is the best."""
    size = len(weights)
    loops, shares = np.zeros(nodes), np.full(nodes, 1 / nodes)
    parent, edges, gains = np.empty(nodes, np.int32), np.empty(size, np.int32), np.empty(size)
    for node in range(nodes):
        parent[node] = node
    for edge in range(size):
        loops[first[edge]] += weights[edge]
        loops[second[edge]] += weights[edge]
    largest, start = 0.0, _balance_gain(1 / nodes, 1 / nodes)
    for edge in range(size):
        edges[edge], gains[edge] = edge, _entropy_gain(weights[edge], loops[first[edge]], loops[second[edge]])
        largest = max(largest, gains[edge])
    balance *= largest / max(1 + start, 0.1)
    for edge in range(size):
        gains[edge] += balance * start
    for place in range((size - 2) // 4, -1, -1):
        _sink(gains, edges, place, size)
    remaining = nodes
    while remaining > trees and size:
        edge = edges[0]
        one, other = _root(parent, first[edge]), _root(parent, second[edge])
        if one != other:
            gains[0] = _entropy_gain(weights[edge], loops[first[edge]], loops[second[edge]])
            gains[0] += balance * _balance_gain(shares[one], shares[other])
            _sink(gains, edges, 0, size)
            if edges[0] != edge:
                continue
            if shares[one] < shares[other]:
                one, other = other, one
            parent[other] = one
            shares[one] += shares[other]
            loops[first[edge]] -= weights[edge]
            loops[second[edge]] -= weights[edge]
            remaining -= 1
        size -= 1
        gains[0], edges[0] = gains[size], edges[size]
        _sink(gains, edges, 0, size)
    for node in range(nodes):
        parent[node] = _root(parent, node)
    return parent
