"""VOC and Cityscapes, in small copies of their publishers' layouts."""

import pickle

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.tasks.segmentation.voc import voc as read_voc

CLEAN = {"degradations": "fog", "severities": 0}


def save(pixels, path, palette=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.fromarray(pixels)
    if palette is not None:
        picture.putpalette(palette)
    picture.save(path)


@pytest.fixture
def voc(tmp_path):
    top = tmp_path / "VOCdevkit" / "VOC2012"
    palette = np.random.default_rng(0).integers(256, size=768).tolist()
    for name in "a", "b", "unlisted":
        save(np.zeros((1, 4, 3), np.uint8), top / "JPEGImages" / f"{name}.jpg")
        save(np.uint8([[0, 255, 15, 15]]), top / "SegmentationClass" / f"{name}.png", palette)
    (top / "ImageSets" / "Segmentation").mkdir(parents=True)
    (top / "ImageSets" / "Segmentation" / "val.txt").write_bytes(b"\xef\xbb\xbfb\r\n\r\na \r\n")
    return top


def test_voc(voc, tmp_path):
    dataset = read_voc(tmp_path)
    assert dataset.ids == ["b", "a"]
    assert dataset.expression == f"vt.datasets.voc({str(tmp_path)!r}, split='val', truth='class_map')"
    result = vt.evaluate.semantic_segmentation(lambda image: [[0, 3, 15, 0]], dataset, **CLEAN)
    assert (result.score("miou", category="person"), result.score("miou_absent_as_zero")) == (0.5, 1 / 21)


def test_what_voc_lacks_is_named(voc, tmp_path):
    with pytest.raises(vt.MissingData, match=r"no list train\.txt. Its splits are: 'val'"):
        read_voc(voc, "train")
    with pytest.raises(vt.InputError, match="truth of VOC 'masks'"):
        read_voc(voc, truth="masks")
    with pytest.raises(vt.MissingData, match="PASCAL VOC was not found"):
        read_voc(voc / "JPEGImages")
    (voc.parent / "VOC2007").mkdir()
    with pytest.raises(vt.InputError, match=r"'VOC2007', 'VOC2012'.*one year"):
        read_voc(tmp_path)
    save(np.uint8([[0, 0, 21, 21]]), voc / "SegmentationClass" / "a.png")
    with pytest.raises(vt.InputError, match=r"a\.png holds the value 21"):
        read_voc(voc)["a"].truth["class_map"]
    (voc / "JPEGImages" / "a.jpg").unlink()
    with pytest.raises(vt.MissingData, match=r"val\.txt, line 3, lists 'a', and .*a\.jpg does not exist"):
        read_voc(voc)


@pytest.fixture
def cityscapes(tmp_path):
    """Unlabelled, two of road, a car of one pixel, a car of three, and a bus."""
    labels = tmp_path / "gtFine/val/ulm/ulm_1_2_gtFine_labelIds.png"
    save(np.uint8([[0, 7, 7, 26, 26, 26, 26, 28]]), labels)
    save(np.uint16([[0, 7, 7, 26000, 26001, 26001, 26001, 28000]]), labels.with_name("ulm_1_2_gtFine_instanceIds.png"))
    save(np.zeros((1, 8, 3), np.uint8), tmp_path / "leftImg8bit/val/ulm/ulm_1_2_leftImg8bit.png")
    return tmp_path


def test_cityscapes_in_train_ids_and_in_label_ids(cityscapes):
    dataset = vt.datasets.cityscapes(cityscapes)
    item = pickle.loads(pickle.dumps(dataset[0].loaded()))
    assert (item.id, item.metadata["city"]) == ("ulm_1_2_leftImg8bit", "ulm")
    assert item.truth["class_map"].tolist() == [[255, 0, 0, 13, 13, 13, 13, 15]]

    def segment(image):
        """Parking, which is not scored, on the road; the small car is taken for a bus."""
        return [[26, 7, 9, 28, 26, 26, 26, 28]]

    with pytest.raises(vt.AlgorithmError, match=r"26, 28.*0 to 18.*metadata\['label_ids'\]"):
        vt.evaluate.semantic_segmentation(segment, dataset, **CLEAN)
    result = vt.evaluate.semantic_segmentation(segment, dataset, classes=item.metadata["label_ids"], **CLEAN)
    assert result.score("miou") == pytest.approx((1 / 2 + 3 / 4 + 1 / 2) / 3)
    assert result.score("category_miou") == pytest.approx((1 / 2 + 1) / 2)
    assert result.score("instance_weighted_miou", category="car") == pytest.approx(1 / 2)
    assert result.score("instance_weighted_miou", category="bus") == pytest.approx(35732.15 / 35733.15)


def test_what_cityscapes_lacks_is_named(cityscapes):
    with pytest.raises(vt.InputError, match="public truth 'test'"):
        vt.datasets.cityscapes(cityscapes, "test")
    save(np.uint8([[7, 255]]), labels := cityscapes / "gtFine/val/ulm/ulm_3_4_gtFine_labelIds.png")
    dataset = vt.datasets.cityscapes(cityscapes)
    with pytest.raises(vt.MissingData, match=r"ulm_3_4_leftImg8bit\.png does not exist"):
        vt.evaluate.semantic_segmentation(np.copy, dataset)
    with pytest.raises(vt.InputError, match=r"ulm_3_4_gtFine_labelIds\.png holds 255"):
        dataset[1].truth["class_map"]
    labels.with_name("ulm_1_2_gtFine_labelIds.png").unlink()
    with pytest.raises(vt.MissingData, match=r"labelIds\.png for 'ulm_1_2'"):
        vt.datasets.cityscapes(cityscapes)


@pytest.mark.parametrize(
    "coding", [{"ignore": 2}, {"classes": ["road", "car", "void"], "ignore": "void"}], ids=["value", "name"]
)
def test_what_a_folder_ignores_is_no_class_in_an_output(coding, tmp_path):
    for part in "images", "maps":
        save(np.uint8([[0, 0, 1, 2]]), tmp_path / part / "a.png")
    dataset = vt.datasets.folder(tmp_path / "images", truth={"class_map": tmp_path / "maps"}, **coding)
    assert vt.evaluate.semantic_segmentation(lambda image: [[0, 2, 1, 0]], dataset, **CLEAN).score("miou") == 0.75
