import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from inner_pytest import InnerPytest

import visiontest as vt

settings.register_profile("visiontest", derandomize=True, database=None, deadline=None)
settings.load_profile("visiontest")


@pytest.fixture(scope="session", autouse=True)
def _no_inherited_options():
    """An inner run of pytest does not know this project's options, such as --slow."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        yield


@pytest.fixture
def pytester(request, tmp_path_factory, monkeypatch):
    """An empty folder, which is the current one and the home of inner runs."""
    name = request.function.__name__
    path = tmp_path_factory.mktemp(name)
    monkeypatch.chdir(path)
    for variable, value in {"HOME": path, "USERPROFILE": path, "PY_COLORS": 0}.items():
        monkeypatch.setenv(variable, str(value))
    return InnerPytest(path, name, tmp_path_factory.mktemp("inner"))


@pytest.fixture
def project(pytester, monkeypatch):
    """A user's project that can `import toy`."""
    shutil.copy(Path(__file__).with_name("toy.py"), pytester.path)
    pytester.makeini("[pytest]\npythonpath = .")
    for name in ("VISIONTEST_DATA", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    return pytester


@pytest.fixture(params=[(), pytest.param(("-n", "2"), marks=pytest.mark.slow)], ids=["serial", "xdist"])
def xdist(request):
    return request.param


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VISIONTEST_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def from_values():
    """A result with the metric `m`, from {algorithm: {level: per-item values}}."""
    import toy

    def build(values, metric=None, **options):
        count = len(next(iter(next(iter(values.values())).values())))
        dataset = toy.squares(count)
        builder = vt.ResultBuilder("given", dataset, {"m": metric or vt.Metric(better="higher")}, seed=0, **options)
        for algorithm, levels in values.items():
            for level, rows in levels.items():
                builder.add_cell("m", dataset.ids, rows, algorithm=algorithm, level=level)
        return builder.build()

    return build


@pytest.fixture(scope="session")
def cat():
    image = np.ascontiguousarray(vt.datasets.photos()["chelsea"].image[80:208:2, 120:280:2])
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def grays():
    """Flat images whose fate under `brightness` can be worked out: "dark" is below 128, and "light" is not."""
    values = [20, 60, 100, 120, 150, 200]
    return vt.datasets.from_arrays(
        [np.full((8, 8), value, np.uint8) for value in values],
        ids=values,
        labels=["dark" if value < 128 else "light" for value in values],
        metadata={"site": ["a", "a", "b", "b", "a", "b"]},
    )


@pytest.fixture(scope="session")
def squares():
    """Bright rectangles on a dark ground, with their masks and boxes."""
    images, boxes = [], []
    for left, top in [(8, 10), (20, 6), (14, 18)]:
        image = np.full((40, 48), 30, np.uint8)
        image[top : top + 12, left : left + 16] = 220
        images.append(image)
        boxes.append([[left - 0.5, top - 0.5, left + 15.5, top + 11.5]])
    return vt.datasets.from_arrays(images, truth={"mask": [image > 127 for image in images], "boxes": boxes})


@pytest.fixture
def measured():
    """A result from `{algorithm: scores}`: a score for each size 1, 2, …, or for each size a row of items' scores."""

    def build(scores, *, better="higher", reduction="mean", sizes=None, flag=None):
        tables = {name: np.array(own, float) for name, own in scores.items()}
        tables = {name: table[:, None] if table.ndim == 1 else table for name, table in tables.items()}
        dataset = vt.Dataset(vt.Item(str(n)) for n in range(next(iter(tables.values())).shape[1]))
        builder = vt.ResultBuilder("made", dataset, {"score": vt.Metric(better=better, reduction=reduction)}, seed=0)
        for name, table in tables.items():
            for size, rows in zip(sizes or range(1, 1000), table, strict=False):
                where = size if isinstance(size, dict) else {"size": size}
                builder.add_cell("score", dataset.ids, rows, algorithm=name, **where)
        if flag:
            builder.flag(flag)
        return builder.build()

    return build


@pytest.fixture
def crossing(measured):
    """Over 20 items, "rising" slowly overtakes "flat" at size 6 of 10, while "twin" differs from "low" by noise."""
    noise = np.random.default_rng(0).normal(0, 0.2, (4, 10, 20))
    noise[:2] -= noise[:2].mean(axis=2, keepdims=True)
    rising = np.linspace(-0.45, 0.45, 10)[:, None]
    return measured({"flat": noise[0], "rising": rising + noise[1], "low": noise[2] - 5, "twin": noise[3] - 5})


@pytest.fixture
def no_repeated_calls(monkeypatch):
    """For tests that count calls: the first ones are not repeated to see whether the algorithm has a memory."""
    monkeypatch.setattr("visiontest.runner.caller._REMEMBERED", 0)
