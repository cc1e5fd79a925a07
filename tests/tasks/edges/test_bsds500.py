import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import visiontest as vt


@pytest.fixture
def root(tmp_path):
    """Two images in Berkeley's layout, each with two annotators."""
    data = tmp_path / "copy/BSR/BSDS500/data"
    for part in ("images", "groundTruth"):
        (data / part / "val").mkdir(parents=True)
    (data / "images/val/Thumbs.db").write_bytes(b"x")
    labels = np.ones((6, 8), np.uint16)
    cell = np.array([[{"Segmentation": labels * n, "Boundaries": np.eye(6, 8, n, np.uint8)} for n in (1, 2)]])
    for name in ("8068", "100007"):
        Image.new("RGB", (8, 6)).save(data / f"images/val/{name}.jpg")
        savemat(data / f"groundTruth/val/{name}.mat", {"groundTruth": cell})
    return data


def test_reads_a_folder_or_its_archive(root, tmp_path):
    for place in (tmp_path / "copy", shutil.make_archive(tmp_path / "BSR_bsds500", "gztar", tmp_path / "copy")):
        dataset = vt.datasets.bsds500(place, split="val")
        assert dataset.ids == eval(dataset.expression).ids == ["100007", "8068"]
        assert dataset["8068"].image.shape == (6, 8, 3)
        assert np.array_equal(dataset["8068"].truth["boundaries"], [np.eye(6, 8, n) for n in (1, 2)])
        assert [labels.max() for labels in dataset["8068"].truth["segmentations"]] == [1, 2]


def test_faults_are_named(root):
    with pytest.raises(vt.InputError, match="Did you mean 'val'"):
        vt.datasets.bsds500(root, split="valid")
    with pytest.raises(vt.MissingData, match="BSDS500 was not found"):
        vt.datasets.bsds500(root)
    (root / "groundTruth/val/8068.mat").write_bytes(b"cut off")
    with pytest.raises(vt.InputError, match=r"8068\.mat cannot be read"):
        vt.datasets.bsds500(root, split="val")["8068"].truth["boundaries"]
    (root / "images/val/8068.jpg").unlink()
    with pytest.raises(vt.MissingData, match="no file for '8068'"):
        vt.datasets.bsds500(root, split="val")


def test_the_real_test_split(real_data):
    dataset = vt.datasets.bsds500(real_data("bsds500"))
    assert len(dataset) == 200
    assert [edges.shape for edges in dataset["100007"].truth["boundaries"]] == [(321, 481)] * 5
