"""The built-in image degradations, by name."""

from visiontest.degradations import blur, digital, geometric, lighting, noise
from visiontest.degradations.degradation import Degradation


def image_degradations() -> dict[str, Degradation]:
    """Every built-in image degradation: noise, blur, light, storage and geometry, in that order."""
    modules = (noise, blur, lighting, digital, geometric)
    return {value.name: value for module in modules for value in vars(module).values() if type(value) is Degradation}


def fixture_cases() -> dict[str, Degradation]:
    return image_degradations()
