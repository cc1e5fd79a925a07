"""Random numbers that depend on what they are for, and never on what was drawn before."""

import hashlib

import numpy as np


def stable_hash(*parts: object) -> int:
    """A 64-bit hash of numbers and text that is the same in every process and on every machine."""
    text = "\x1f".join(_canonical(part) for part in parts)
    return int.from_bytes(hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest(), "big")


def rng_for(seed: int, *parts: object) -> np.random.Generator:
    """Make the random generator for one purpose.

    Its numbers depend only on the arguments, and so not on the workers, the other items or what was drawn before.

    Parameters
    ----------
    seed : int
        The run's seed.
    *parts : str or number
        What the numbers are for, as in `rng_for(seed, item.id, degradation, repeat)`.

    Returns
    -------
    numpy.random.Generator
        A new generator, which starts alike in every process.

    Examples
    --------
    >>> vt.rng_for(0, "cat", "noise").random() == vt.rng_for(0, "cat", "noise").random()
    True
    >>> vt.rng_for(0, "cat", "noise").random() == vt.rng_for(0, "dog", "noise").random()
    False
    """
    return np.random.default_rng(stable_hash(seed, *parts))


def _canonical(part: object) -> str:
    if isinstance(part, float | np.floating):
        return f"{part:.12g}"
    if isinstance(part, tuple | list):
        return f"({','.join(map(_canonical, part))})"
    return str(part)
