"""OpenCV is optional, so the algorithms that use it ask for it here."""

from typing import Any

_REMEDY = "pip install 'visiontest[opencv]'"


def require_opencv(name: str, *, contrib: bool = False, instead: str | None = None) -> Any:
    """The `cv2` module, for the algorithm `name`. `instead` is one that does the same without it."""
    try:
        import cv2
    except ImportError as error:
        alternative = f"{instead} does not. " if instead else ""
        raise ImportError(f"{name} needs OpenCV. {alternative}Install it with: {_REMEDY}") from error
    if contrib and not hasattr(cv2, "ximgproc"):
        raise ImportError(f"{name} needs OpenCV's contrib modules. Uninstall the OpenCV that you have, then: {_REMEDY}")
    return cv2
