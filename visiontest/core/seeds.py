"""Random numbers that depend on what they are for, and never on what was drawn before."""

import hashlib

import numpy as np


def stable_hash(*parts: object) -> int:
    """A 64-bit hash of numbers and text that is the same in every process and on every machine."""
    text = "\x1f".join(_canonical(part) for part in parts)
    return int.from_bytes(hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest(), "big")


def rng_for(seed: int, *parts: object) -> np.random.Generator:
    """The generator for one purpose, such as `rng_for(seed, item.id, degradation, repeat)`."""
    return np.random.default_rng(stable_hash(seed, *parts))


def _canonical(part: object) -> str:
    if isinstance(part, float | np.floating):
        return f"{part:.12g}"
    if isinstance(part, tuple | list):
        return f"({','.join(map(_canonical, part))})"
    return str(part)
