import shutil
from pathlib import Path

import pytest


@pytest.fixture
def project(pytester, monkeypatch):
    """A user's project that can `import toy`."""
    shutil.copy(Path(__file__).with_name("toy.py"), pytester.path)
    pytester.makeini("[pytest]\npythonpath = .")
    for name in ("VISIONTEST_DATA", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    return pytester


@pytest.fixture(params=[(), ("-n", "2")], ids=["serial", "xdist"])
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

    import visiontest as vt

    def build(values, metric=None, **options):
        count = len(next(iter(next(iter(values.values())).values())))
        dataset = toy.squares(count)
        builder = vt.ResultBuilder("given", dataset, {"m": metric or vt.Metric(better="higher")}, seed=0, **options)
        for algorithm, levels in values.items():
            for level, rows in levels.items():
                builder.add_cell("m", dataset.ids, rows, algorithm=algorithm, level=level)
        return builder.build()

    return build
