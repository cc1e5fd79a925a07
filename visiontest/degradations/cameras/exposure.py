"""Too little light, too much, and light in the wrong places."""

import math

import numpy as np

from visiontest.core.arrays import Array
from visiontest.degradations.cameras.light import in_linear_light
from visiontest.degradations.degradation import built_in
from visiontest.degradations.pixels import Rng

# In electrons, for a small sensor such as a phone's or a dashboard camera's.
_FULL_WELL, _READ_NOISE = 10_000, 3
_STOPS = (0, 20)
# As fractions of the image's diagonal.
_GLARE_CORE, _PENUMBRA = 0.12, 0.03


@built_in("stops below a full exposure", (3, 5, 7, 8.5, 10), bounds=_STOPS, suite="camera")
@in_linear_light
def low_light(light: Array, stops: float, *, rng: Rng) -> Array:
    """Count the photons of a dimmer scene, add read noise, and amplify back to the same brightness.

    At a full exposure white is 10,000 electrons, and each stop halves that. Read noise is 3 electrons.
    """
    at_white = _FULL_WELL * 2.0**-stops
    electrons = _READ_NOISE * rng.standard_normal(light.shape, dtype=np.float32)
    electrons += rng.poisson(light * at_white)
    return np.divide(electrons, at_white, out=light)


@built_in("stops above a full exposure", (0.5, 1, 1.5, 2.25, 3), bounds=_STOPS, suite="camera")
@in_linear_light
def overexposure(light: Array, stops: float, *, rng: Rng) -> Array:
    """Double the light with each stop. Each channel clips at white on its own, so highlights lose their color."""
    return light * 2.0**stops


@built_in("mean added light, as a fraction of white", (0.03, 0.08, 0.16, 0.3, 0.5), bounds=(0, 100), suite="camera")
@in_linear_light
def glare(light: Array, added: float, *, rng: Rng) -> Array:
    """Add the veil that a lamp at a seeded place scatters in the lens. It falls with the square of the distance."""
    height, width = light.shape[:2]
    rows, columns = np.ogrid[:height, :width]
    squares = (rows - rng.uniform(0, height - 1)) ** 2 + (columns - rng.uniform(0, width - 1)) ** 2
    veil = 1 / (squares + (_GLARE_CORE * math.hypot(height, width)) ** 2)
    light += (veil * (added / veil.mean()))[..., None]
    return light


@built_in("stops lost in the shadow", (1, 2, 3, 4.5, 6), bounds=_STOPS, suite="camera")
@in_linear_light
def cast_shadow(light: Array, stops: float, *, rng: Rng) -> Array:
    """Dim the light beyond a seeded straight edge near the center. Its penumbra is that of a round source."""
    height, width = light.shape[:2]
    rows, columns = np.ogrid[:height, :width]
    angle, (down, across) = rng.uniform(0, 2 * math.pi), rng.uniform(0.35, 0.65, 2)
    beyond = (columns - across * (width - 1)) * math.cos(angle) + (rows - down * (height - 1)) * math.sin(angle)
    edge = np.clip(beyond / (_PENUMBRA / 2 * math.hypot(height, width)), -1, 1)
    hidden = 0.5 + (edge * np.sqrt(1 - edge**2) + np.arcsin(edge)) / math.pi  # the share of a disk behind a chord
    light *= (1 - hidden * (1 - 2.0**-stops))[..., None]
    return light
