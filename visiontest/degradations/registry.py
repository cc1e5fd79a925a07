"""The built-in image degradations, by name."""

from visiontest.degradations import blur, digital, geometric, lighting, noise
from visiontest.degradations.degradation import Degradation


def image_degradations() -> dict[str, Degradation]:
    """Every built-in image degradation: noise, blur, light, storage and geometry, in that order.

    Returns
    -------
    dict of str to Degradation
        By name. Each has a `unit`, and the strengths of five `severities`.

    Examples
    --------
    >>> blur = vt.degradations.image_degradations()["gaussian_blur"]
    >>> blur.unit, blur.severities
    ('σ in pixels', (0.75, 1.5, 2.5, 4, 6))
    """
    modules = (noise, blur, lighting, digital, geometric)
    return {value.name: value for module in modules for value in vars(module).values() if type(value) is Degradation}


def fixture_cases() -> dict[str, Degradation]:
    return image_degradations()
