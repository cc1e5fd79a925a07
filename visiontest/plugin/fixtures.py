"""Fixtures: a dataset for each named set, and parametrizations over degradations."""

import importlib
from collections.abc import Callable
from typing import Any

import pytest

DATASETS = (
    "silhouettes",
    "photos",
    "block_scenes",
    "turntable_sequences",
    "mpeg7",
    "coil20",
    "kimia99",
    "kimia216",
    "bsds500",
    "coco",
    "voc",
    "cityscapes",
    "psb",
    "vgg_multiview",
    "motorcycle",
    "middlebury_flow",
    "kitti2015",
    "middlebury_stereo",
    "hpatches",
    "oxford_affine",
)
# For each fixture, the module whose `fixture_cases()` gives {test id: value}.
_PARAMETRIZED = {
    "contour_degradation": (
        "degradations.contour",
        "Runs the test once for each of deletion, occlusion and depletion.",
    ),
    "image_degradation": ("degradations.registry", "Runs the test once for each image degradation."),
    "affine_transform": (
        "tasks.superpixels.transforms",
        "Runs the test once for each of several shifts, rotations, scalings and shears.",
    ),
}
FIXTURES = frozenset((*DATASETS, *_PARAMETRIZED))


def _dataset_fixture(name: str) -> Callable[..., Any]:
    def load() -> Any:
        import visiontest

        return getattr(visiontest.datasets, name)()

    load.__doc__ = f"The dataset vt.datasets.{name}()."
    return pytest.fixture(scope="session", name=name)(load)


def _parametrized_fixture(name: str, description: str) -> Callable[..., Any]:
    def value(request: pytest.FixtureRequest) -> Any:
        return request.param

    value.__doc__ = description
    # Hypothesis refuses function-scoped fixtures.
    return pytest.fixture(scope="class", name=name)(value)


def all_fixtures() -> dict[str, Callable[..., Any]]:
    return {name: _dataset_fixture(name) for name in DATASETS} | {
        name: _parametrized_fixture(name, description) for name, (_, description) in _PARAMETRIZED.items()
    }


def is_ours(definitions: Any) -> bool:
    """A user's own fixture of the same name, such as `photos`, is not the plugin's business."""
    return bool(definitions) and definitions[-1].func.__module__ == __name__


def parametrize_degradations(metafunc: pytest.Metafunc) -> None:
    """The values are looked up only for a test that asks, since that imports NumPy."""
    for name, (module, _) in _PARAMETRIZED.items():
        if name not in metafunc.fixturenames or not is_ours(metafunc._arg2fixturedefs.get(name)):
            continue
        if not any(name in _names(mark) for mark in metafunc.definition.iter_markers("parametrize")):
            cases = importlib.import_module(f"visiontest.{module}").fixture_cases()
            metafunc.parametrize(name, list(cases.values()), ids=list(cases), indirect=True, scope="function")


def _names(mark: pytest.Mark) -> list[str]:
    names = mark.args[0] if mark.args else mark.kwargs["argnames"]
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)
