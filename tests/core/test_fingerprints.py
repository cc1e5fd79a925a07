"""What a baseline notices about its items. The literal fingerprints were printed by release 0.1.0."""

import json

import numpy as np
import pytest
from PIL import Image

import visiontest as vt

BLACK = np.zeros((8, 8), np.uint8)


def one(truth, sources=("camera 1",)):
    return vt.Dataset([vt.Item("a", image=BLACK, label="x", truth={"level": truth}, sources=sources)])


def measure(dataset):
    builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower")}, seed=0)
    for item in dataset:
        builder.add("error", item, 1, algorithm="mine")
    return builder.build()


@pytest.mark.parametrize(
    "make",
    [
        lambda level: one(level),
        lambda level: one([{"points": np.full((30, 2), level / 1000)}]),
        lambda level: one(Image.new("L", (8, 8), level), sources=None),
        lambda level: vt.degradations.at_resolutions(one(level), [4, 6]),
    ],
    ids=["number", "nested array", "PIL image without sources", "rescaled"],
)
def test_a_change_of_truth_in_memory_is_noticed(make, tmp_path):
    for name in ("same", "other"):
        vt.save_baseline(measure(make(3)), tmp_path / name)
    vt.assert_no_regression(measure(make(3)), path=tmp_path / "same")
    with pytest.raises(AssertionError, match="content or labels changed"):
        vt.assert_no_regression(measure(make(4)), path=tmp_path / "other")


def test_a_sequences_geometry_counts_beside_its_sources():
    def fence(height):
        cameras = [[[100, 0, 0, 100 * step], [0, 100, 0, 0], [0, 0, 1, 0]] for step in range(3)]
        lines = [[x, 0, 10, x, height, 10] for x in range(6)]
        return vt.datasets.sequence("fence", [BLACK] * 3, cameras=cameras, lines=lines, sources=["take 1"])

    assert fence(5).fingerprint == fence(5).fingerprint != fence(6).fingerprint


def test_the_last_bits_of_computed_truth_do_not_count():
    exact = np.tile([0, 0.3, np.nan], 10)
    computed = np.tile([-np.cos(np.pi / 2), 0.1 + 0.2, -np.nan], 10)
    assert one(exact)[0].fingerprint == one(computed)[0].fingerprint


def test_a_recipe_given_to_from_arrays_still_stands_for_the_truth():
    assert vt.datasets.from_arrays(truth={"level": [3]}, fingerprint="v1")[0].fingerprint == "5cd1d175a5aadb12"


def released_baseline(dataset, fingerprint, path):
    vt.save_baseline(measure(dataset), path)
    document = json.loads(path.read_text("utf-8"))
    document["items"]["a"]["fingerprint"] = fingerprint
    path.write_text(json.dumps(document), "utf-8")
    return path


def test_released_baselines_still_match(tmp_path):
    vt.assert_no_regression(measure(one(3)), path=released_baseline(one(3), "2e1a8baae0ef683a", tmp_path / "a"))
    small = vt.degradations.at_resolutions(one(3), [4])
    vt.assert_no_regression(measure(small), path=released_baseline(small, "0572eece7e43a25a", tmp_path / "b"))
    with pytest.raises(AssertionError, match="content or labels changed"):
        vt.assert_no_regression(
            measure(one(3, ["camera 2"])), path=released_baseline(one(3), "2e1a8baae0ef683a", tmp_path / "c")
        )


def test_an_update_adds_the_truth_to_a_released_baseline(project):
    path = released_baseline(one(3), "2e1a8baae0ef683a", project.path / "old.json")
    project.makepyfile(
        f"""
        import runpy, visiontest as vt

        def test_it():
            helpers = runpy.run_path({__file__!r})
            vt.assert_no_regression(helpers["measure"](helpers["one"](3)), path="old.json")
        """
    )
    project.runpytest_subprocess("--vision-update-baselines").stdout.fnmatch_lines(["*now covers the truth in memory"])
    assert one(3)[0].fingerprint in path.read_text("utf-8")
