"""The option `degradations=`, in all its spellings, for every protocol."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from visiontest.base.errors import InputError, listing, unknown
from visiontest.core.algorithm import name_of
from visiontest.core.transform import Transform
from visiontest.core.where import choices, is_number
from visiontest.degradations import contour
from visiontest.degradations.augmenters import from_albumentations, is_albumentations
from visiontest.degradations.cameras.suite import camera
from visiontest.degradations.degradation import Degradation, from_transform
from visiontest.degradations.registry import image_degradations


class Choice(NamedTuple):
    """`degrade` is a `Degradation`, a `Transform` or a function. `strengths` are None where none were given."""

    degrade: Any
    strengths: list[float] | None = None


def parse_degradations(given: Any, *, lambda_name: str = "lambda") -> dict[str, Choice]:
    """One degradation, several, `{name: degradation}` or `{degradation: strengths}`, by its name in results.

    A degradation is a built-in's name, a `Degradation`, a function, a `Transform` or an Albumentations transform.
    """
    if isinstance(given, Mapping):
        entries = [
            (str(key), value, None) if isinstance(value, str) or callable(value) else (None, key, value)
            for key, value in given.items()
        ]
    else:
        entries = [(None, entry, None) for entry in ([given] if callable(given) else choices(given))]
    if not entries:
        raise InputError("degradations= is empty, so nothing would be tested. Name at least one.")
    parsed: dict[str, Choice] = {}
    for own_name, entry, strengths in entries:
        degrade = _resolved(entry)
        name = own_name or _name(degrade, lambda_name)
        earlier = parsed.get(name, Choice(degrade))
        if earlier.degrade != degrade:
            raise InputError(f"Two degradations are called {name!r}. Pass a dict that gives each its own name.")
        parsed[name] = (
            earlier if strengths is None else Choice(degrade, (earlier.strengths or []) + _listed(name, strengths))
        )
    return parsed


def for_images(name: str, degrade: Any) -> Degradation:
    if contour.is_built_in(degrade):
        raise InputError(
            f"{name!r} degrades contours, not images. Use contour_recognition, or give breaking_point only "
            "contour degradations. To cover parts of an image, use 'occluding_patches'."
        )
    if isinstance(degrade, Transform):
        return from_transform(degrade)
    return degrade if isinstance(degrade, Degradation) else Degradation(degrade)


def for_contours(name: str, choice: Choice) -> Choice:
    """Its strengths are shares of the contour that are retained."""
    if isinstance(choice.degrade, Degradation):
        raise InputError(f"{name!r} degrades images, not contours. Choose from {listing(contour.fixture_cases())}.")
    if isinstance(choice.degrade, Transform):
        return Choice(contour.Moved(choice.degrade), [1.0])
    return Choice(choice.degrade, choice.strengths and list(map(contour.check_retained, choice.strengths)))


def users_own(named: Mapping[str, Any]) -> dict[str, Any]:
    """For a recipe. Which built-in ones are run is an axis, and may change without making a baseline incomparable."""
    return {name: degrade for name, degrade in named.items() if degrade is not _built_in().get(name)}


def for_each(names: Iterable[str], option: Any, label: str) -> dict[str, Any]:
    """An option that is one value for all degradations, or a dict with one for each."""
    if not isinstance(option, Mapping):
        return dict.fromkeys(names, option)
    for name in option:
        if name not in names:
            raise unknown(f"degradation in {label}=", name, names)
    if missing := [name for name in names if name not in option]:
        raise InputError(f"{label}= has no entry for {listing(missing)}. Give one for each degradation.")
    return {name: option[name] for name in names}


def _built_in() -> dict[str, Callable[..., Any]]:
    return {**contour.fixture_cases(), **image_degradations(), **camera()}


def _resolved(entry: Any) -> Any:
    if callable(entry):
        return from_albumentations(entry) if is_albumentations(entry) else entry
    if not isinstance(entry, str) or entry not in _built_in():
        raise unknown("degradation", entry, _built_in())
    return _built_in()[entry]


def _name(degrade: Any, lambda_name: str) -> str:
    name = str(degrade) if isinstance(degrade, Transform) else name_of(degrade)
    return lambda_name if getattr(degrade, "__name__", "") == "<lambda>" else name


def _listed(name: str, strengths: Any) -> list[float]:
    listed = choices(strengths)
    if not listed or not all(is_number(strength) and abs(strength) < float("inf") for strength in listed):
        raise InputError(f"The strengths of {name!r} are {listing(listed)}. Give one finite number or more.")
    return [strength if type(strength) is int else float(strength) for strength in listed]
