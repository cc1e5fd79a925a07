"""The degradations of a camera, by name."""

from visiontest.degradations.cameras.exposure import cast_shadow, glare, low_light, overexposure
from visiontest.degradations.cameras.lens import chromatic_aberration, lens_dirt, lens_distortion, lens_drops
from visiontest.degradations.cameras.motion import air_turbulence, rolling_shutter
from visiontest.degradations.degradation import Degradation


def camera() -> dict[str, Degradation]:
    """What a real camera does to a picture, in physical units, for the `degradations=` of any protocol.

    They are `low_light`, `overexposure`, `glare`, `cast_shadow`, `lens_distortion`, `chromatic_aberration`,
    `lens_drops`, `lens_dirt`, `rolling_shutter` and `air_turbulence`. Protocols also take each by its name. Light is
    added and multiplied after undoing sRGB's curve.

    Returns
    -------
    dict of str to Degradation
        By name. Each has a `unit`, and the strengths of five `severities`.

    Examples
    --------
    One stop doubles the light, not the stored value:

    >>> vt.degradations.camera()["overexposure"](np.uint8([[0, 100, 200]]), 1).tolist()
    [[0, 138, 255]]
    """
    exposure = (low_light, overexposure, glare, cast_shadow)
    lens = (lens_distortion, chromatic_aberration, lens_drops, lens_dirt)
    return {degradation.name: degradation for degradation in (*exposure, *lens, rolling_shutter, air_turbulence)}
