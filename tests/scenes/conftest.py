import numpy as np
import pytest
from scipy.spatial import ConvexHull


@pytest.fixture(scope="module", autouse=True)
def _own_cache(tmp_path_factory):
    """Renders left by an earlier version of the code must not stand in for this one's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VISIONTEST_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def cast():
    """A second ray caster that shares nothing with the renderer: Möller and Trumbore's test on Qhull's triangles.

    It gives each ray's nearest distance, in lengths of its direction, and the solid that it meets, from 1.
    """

    def cast(scene, origin, directions):
        nearest, owner = np.full(len(directions), np.inf), np.zeros(len(directions), dtype=int)
        for number, solid in enumerate(scene.solids, 1):
            corners = np.unique(solid.corners, axis=0)
            for a, b, c in corners[ConvexHull(corners).simplices]:
                p, q = np.cross(directions, c - a), np.cross(origin - a, b - a)
                with np.errstate(divide="ignore", invalid="ignore"):
                    u, v, t = np.array([p @ (origin - a), directions @ q, np.full(len(p), q @ (c - a))]) / (p @ (b - a))
                    hit = (u >= -1e-12) & (v >= -1e-12) & (u + v <= 1 + 1e-12) & (t > 0) & (t < nearest)
                nearest[hit], owner[hit] = t[hit], number
        return nearest, owner

    return cast
