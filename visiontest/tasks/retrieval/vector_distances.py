"""Distances between embeddings, a block of queries at a time."""

import hashlib

import numpy as np

from visiontest.core.arrays import Array, Floats

# Targets are held as float64 up to this many values; more are converted anew for each block.
_HELD_VALUES = 2**25
_TILE_VALUES = 2**20


class VectorDistances:
    """Values that order the targets as the distance does; what is the same along a row is left out.

    Equal vectors get exactly equal values, which a matrix product alone does not promise, and so do equal
    distances between vectors of whole numbers.
    """

    def __init__(self, targets: Array, distance: str) -> None:
        self._targets, self._distance = targets, distance
        first: dict[bytes, int] = {}
        digests = (hashlib.blake2b((row + 0).tobytes(), digest_size=16).digest() for row in targets)
        twins = np.array([first.setdefault(digest, index) for index, digest in enumerate(digests)])
        self._copies = np.flatnonzero(twins != np.arange(len(twins)))
        self._originals = twins[self._copies]
        # Far from the origin the squared norms would swamp the differences. A value of the data keeps integers whole.
        sample = np.sort(np.asarray(targets[:: len(targets) // 100 + 1], float), axis=0)
        self._center = sample[len(sample) // 2] * (distance == "euclidean")
        step = max(1, _TILE_VALUES // targets.shape[1])
        self._tiles = [slice(start, start + step) for start in range(0, len(targets), step)]
        self._held = self._centered(targets) if targets.size <= _HELD_VALUES else None
        self._squares = np.concatenate([np.square(self._tile(tile)).sum(axis=1) for tile in self._tiles])

    def __call__(self, queries: Array) -> Floats:
        scaled = self._centered(queries) * (-2 if self._distance == "euclidean" else -1)
        values = np.empty((len(queries), len(self._targets)))
        for tile in self._tiles:
            np.matmul(scaled, self._tile(tile).T, out=values[:, tile])
        if self._distance == "euclidean":
            values += self._squares
        elif self._distance == "cosine":
            values /= np.sqrt(np.where(self._squares > 0, self._squares, 1))
        values[:, self._copies] = values[:, self._originals]
        return values

    def _tile(self, tile: slice) -> Floats:
        return self._centered(self._targets[tile]) if self._held is None else self._held[tile]

    def _centered(self, vectors: Array) -> Floats:
        return np.subtract(vectors, self._center, dtype=float)
