"""The facts about the public sets are those of their publishers' files."""

import shutil
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import visiontest as vt
from visiontest.tasks.contours import tracing as outline_mask


def class_sizes(dataset):
    return Counter(Counter(item.label for item in dataset).values())


def test_silhouettes_are_whole_distinct_shapes(silhouettes):
    assert class_sizes(silhouettes) == {20: 30}
    seen = set()
    for item in silhouettes[::3]:
        mask = item.truth["mask"]
        sizes = np.bincount(ndimage.label(mask, np.ones((3, 3)))[0].ravel())[1:]
        assert sizes.max() > 0.99 * sizes.sum() > 800, item
        assert not outline_mask.border_of(mask).any(), item
        seen.add(mask.tobytes())
    assert len(seen) == 200


def test_silhouettes_do_not_depend_on_the_seed(silhouettes):
    with vt.configure(seed=5):
        assert np.array_equal(vt.datasets.silhouettes()["cat-7"].image, silhouettes["cat-7"].truth["mask"] * 255)


def test_silhouettes_are_learnable_and_hard_for_a_weak_descriptor(silhouettes):
    def roundness(points):
        return np.hypot(*(points - points.mean(axis=0)).T).std()

    weak = vt.Matcher(describe=roundness, distance=lambda a, b: abs(a - b))
    some = silhouettes.subset(f"{label}-{member}" for label in silhouettes.classes for member in (1, 2))
    result = vt.evaluate.contour_recognition(
        {"weak": weak, "context": vt.algorithms.shape_context()},
        some,
        queries="class",
        degradations="depletion",
        retained=1,
        jobs=1,
    )
    assert result.score("recognition_rate", algorithm="weak") < 0.3
    assert result.score("recognition_rate", algorithm="context") > 0.5


@pytest.fixture
def mock_kimia216(tmp_path):
    image = np.full((8, 8), 255, np.uint8)
    image[2:5, 2:6] = 0
    folder = tmp_path / "216db"
    folder.mkdir()
    for label in "abcdefghijklmnopqr":
        for member in range(1, 13):
            Image.fromarray(image).save(folder / f"{label}{member:02}.pgm")
    (folder / "._a01.pgm").write_bytes(b"left by macOS")
    return folder


def test_a_folder_and_its_archive_read_alike(mock_kimia216, tmp_path):
    archive = shutil.make_archive(str(tmp_path / "packed"), "gztar", tmp_path, "216db")
    plain, packed = vt.datasets.kimia216(mock_kimia216), vt.datasets.kimia216(archive)
    assert class_sizes(plain) == {12: 18}
    assert [item.fingerprint for item in plain] == [item.fingerprint for item in packed]
    assert eval(packed.expression)["c07"].truth["mask"].sum() == 12


def test_part_of_a_set_is_refused(mock_kimia216):
    (mock_kimia216 / "a01.pgm").unlink()
    with pytest.raises(vt.MissingData, match=r"holds 215 images.*has 216.*folder\(path\)"):
        vt.datasets.kimia216(mock_kimia216)


@pytest.mark.parametrize("name", ["mpeg7", "coil20", "kimia99", "kimia216"])
def test_a_missing_set_says_where_to_put_it(name, tmp_path):
    with pytest.raises(vt.MissingData, match="put the folder or its archive there"):
        getattr(vt.datasets, name)(tmp_path)


def test_mpeg7(real_data):
    shapes = vt.datasets.mpeg7(real_data("mpeg7"))
    assert class_sizes(shapes) == {20: 70}
    assert {"bat-1", "rat-01", "Bone-1", "device0-1"} <= set(shapes.one_per_class().ids)
    for item in shapes.subset(["rat-09", "Glas-12", "bat-1"]):
        assert np.unique(item.image).tolist() == [0, 255]
        assert np.array_equal(item.truth["mask"], item.image == 255)
        assert outline_mask.border_of(item.image).mean() < 100


def test_coil20(real_data):
    objects = vt.datasets.coil20(real_data("coil20"))
    assert class_sizes(objects) == {72: 20}
    assert objects.one_per_class().ids == [f"obj{number}__0" for number in range(1, 21)]
    assert objects["obj3__10"].metadata == {"pose": 10, "angle": 50}
    assert objects[0].image.shape == (128, 128)


@pytest.mark.parametrize(("name", "sizes"), [("kimia99", {11: 9}), ("kimia216", {12: 18})])
def test_kimia(real_data, name, sizes):
    shapes = getattr(vt.datasets, name)(real_data(name))
    assert class_sizes(shapes) == sizes
    for item in shapes:
        assert np.array_equal(item.truth["mask"], item.image < 128), item


def test_kimia99_names_give_the_classes_of_its_table(real_data, tmp_path):
    bare = shutil.copytree(real_data("kimia99"), tmp_path / "bare", ignore=shutil.ignore_patterns("*.csv"))
    listed, named = vt.datasets.kimia99(real_data("kimia99")), vt.datasets.kimia99(bare)
    assert len({(a.label, b.label) for a, b in zip(listed, named, strict=True)}) == len(named.classes) == 9


@pytest.mark.slow
def test_polarity_and_kind_are_detected_for_every_public_image(real_data):
    for item in vt.datasets.mpeg7(real_data("mpeg7")):
        image = item.image
        gray = outline_mask.stretched_gray(image)
        assert outline_mask.is_silhouette(gray), item
        assert np.array_equal(outline_mask.foreground(gray), image > 127), item
    for item in vt.datasets.coil20(real_data("coil20")):
        assert not outline_mask.is_silhouette(outline_mask.stretched_gray(item.image)), item


@pytest.mark.slow
def test_mpeg7_archive_equals_its_folder(real_data):
    archive = real_data("mpeg7") / "MPEG7dataset.zip"
    if not archive.exists():
        pytest.skip("needs MPEG-7's archive")
    packed, plain = vt.datasets.mpeg7(archive), vt.datasets.mpeg7(real_data("mpeg7"))
    assert [(item.id, item.fingerprint) for item in packed] == [(item.id, item.fingerprint) for item in plain]
