"""COCO's, YOLO's and VOC's files."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image

import visiontest as vt


def test_cocos_masks_are_pycocotools_to_the_pixel(real_data, reference_data):
    with (reference_data("coco") / "val2017_mask_pixels.csv").open() as file:
        keys = ("image_id", "iscrowd", "pixels", "sum_of_rows", "sum_of_columns")
        expected = [tuple(int(row[key]) for key in keys) for row in csv.DictReader(file)]
    found = []
    for item in vt.datasets.coco(real_data("coco")):
        truth = item.truth["instances"]
        for mask, is_crowd in zip(truth["masks"], truth["crowd"], strict=True):
            found.append((item.metadata["image_id"], is_crowd, mask.sum(), *np.sum(np.nonzero(mask), axis=1)))
    assert sorted(found) == sorted(expected)


def named_boxes(item):
    truth = item.truth["instances"]
    names = [truth["names"][label] for label in truth["labels"]]
    return sorted(zip(names, truth["boxes"].round().tolist(), strict=True))


def test_three_formats_of_the_same_voc_boxes_agree(real_data, tmp_path):
    """The exports keep VOC's xmin and ymin, which count from 1."""
    voc = vt.datasets.voc(real_data("voc2012"), split="trainval", truth="instances")
    images, exports = real_data("voc2012") / "VOCdevkit/VOC2012/JPEGImages", real_data("box_formats") / "voc_exports"
    cvat = vt.datasets.coco(exports / "coco_format_v1/instances_default.json", images=images)
    with pytest.raises(vt.MissingData, match=r"train\.txt, line 1, lists .*2007_001585\.jpg"):
        vt.datasets.yolo(exports / "yolo_format/obj.data", "train", images=images)
    copy = shutil.copytree(exports / "yolo_format", tmp_path / "yolo", copy_function=shutil.copyfile)
    (copy / "train.txt").write_text("\n".join(f"data/obj_train_data/{item.id}.jpg" for item in voc))
    darknet = vt.datasets.yolo(copy / "obj.data", "train", images=images)
    assert (len(voc), sum(item.truth["instances"]["difficult"].sum() for item in voc)) == (12, 4)
    for item in voc:
        expected = [(name, [box[0] + 1, box[1] + 1, *box[2:]]) for name, box in named_boxes(item)]
        assert named_boxes(cvat[item.id]) == named_boxes(darknet[item.id]) == expected
        assert cvat[item.id].image.shape == darknet[item.id].image.shape == item.image.shape
    with pytest.raises(vt.MissingData, match=r"instances_default\.json, images\[0\] \(id 1\) names the image"):
        cvat["2007_001585"].image  # noqa: B018


def test_ultralytics_boxes_and_polygons_and_roboflows_paths(real_data):
    folder = real_data("box_formats")
    boxes, polygons = (vt.datasets.yolo(folder / f"yolo_{kind}/config.yaml") for kind in ("boxes", "polygons"))
    outlined = {item.image.tobytes(): item.truth["instances"] for item in polygons}

    def from_polygons(image):
        truth = outlined[image.tobytes()]
        names = [truth["names"][label] for label in truth["labels"]]
        return {"masks": truth["masks"], "labels": names, "scores": np.ones(len(names))}

    assert vt.evaluate.object_detection(from_polygons, boxes, severities=0).score("ap50") > 0.9
    assert vt.evaluate.object_detection(from_polygons, polygons, severities=0, masks=True).score("ap") == 1
    signs = vt.datasets.yolo(folder / "roboflow_yolo/data.yaml")
    assert (len(signs), signs[0].truth["instances"]["names"][9]) == (10, "9")
    with pytest.raises(vt.MissingData, match="names 'images/train2017'"):
        vt.datasets.yolo(folder / "yolo_boxes/config.yaml", "train")


def annotations(**changes):
    return {
        "images": [{"id": n, "file_name": f"in\\{n}.png", "height": 8, "width": 12} for n in (5, 2)],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [
            {"id": 0, "image_id": 5, "category_id": 1, "bbox": [1, 1, 4, 4]},
            {"id": 9, "image_id": 2, "category_id": 1, "bbox": [2, 2, 4, 5], **changes},
        ],
    }


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"image_id": 3}, "image_id 3, which no image has"),
        ({"category_id": 0}, "category_id 0, which no category has"),
        ({"bbox": [1, 1, float("nan"), 2]}, r"bbox \[1, 1, nan, 2\]. Give 4 finite numbers"),
        ({"bbox": [1, 1, 2]}, "Give 4 finite numbers"),
        ({"bbox": [5, 5, -2, 2]}, "of negative size"),
        ({"segmentation": [[1, 2, 3]]}, "the polygon"),
        ({"segmentation": [[0, 0, 1e9, 0, 5, 5]]}, "far outside"),
        ({"segmentation": {"size": [8, 12], "counts": [3, 4]}}, "do not add up"),
        ({"segmentation": {"size": [8, 12], "counts": "~~~"}}, "do not add up"),
        ({"segmentation": {"size": [12, 8], "counts": [96]}}, "for a 8×12 image"),
    ],
)
def test_a_bad_annotation_is_named_with_its_file_and_entry(write_json, changes, words):
    with pytest.raises(vt.InputError, match=rf"file\.json, annotations\[1\] \(id 9\) has .*{words}"):
        vt.datasets.coco(write_json(annotations(**changes)))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"image_id": 3}, "image_id 3, which coco truth lacks"),
        ({"category_id": 4}, "label 4, which is no class"),
        ({"score": float("nan")}, "score nan"),
        ({"bbox": [5, 5, 2, -2]}, "of negative size"),
    ],
)
def test_a_bad_result_is_named_with_its_file_and_entry(write_json, changes, words):
    dataset = vt.datasets.coco(write_json(annotations(), "truth.json"))
    entry = {"image_id": 5, "category_id": 1, "bbox": [1, 1, 4, 4], "score": 1}
    with pytest.raises(vt.InputError, match=rf"file\.json, results\[1\] has .*{words}"):
        vt.evaluate.object_detection(vt.Precomputed(write_json([entry, entry | changes])), dataset)


def test_results_are_read_anew_and_scored_on_a_subset_without_images(write_json):
    dataset = vt.datasets.coco(write_json(annotations(), "truth.json"))
    found = [{"image_id": n, "category_id": 1, "bbox": [1, 1, 4, 4], "score": 1} for n in (5, 2)]
    saved = vt.Precomputed(write_json(found))
    assert dataset.ids == ["in/2", "in/5"]
    assert vt.evaluate.object_detection(saved, dataset[1:]).score("ap") == 1
    write_json([])
    assert vt.evaluate.object_detection(saved, dataset).score("ap") == 0
    saved.file.write_text(json.dumps(found)[:-20])
    with pytest.raises(vt.InputError, match=r"file\.json, line 1, column \d+: not valid JSON"):
        vt.evaluate.object_detection(saved, dataset)


def test_the_stated_size_decides_how_a_photograph_is_turned(write_json, tmp_path):
    (tmp_path / "in").mkdir()
    stored, exif = np.arange(96, dtype=np.uint8).reshape(8, 12), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(stored).save(tmp_path / "in/2.png", exif=exif)
    Image.fromarray(stored[:4]).save(tmp_path / "in/5.png")
    dataset = vt.datasets.coco(write_json(annotations()))
    assert dataset["in/2"].image[..., 0].tolist() == stored.tolist()
    with pytest.raises(vt.InputError, match=r"images\[0\] \(id 5\) is for a 8×12 image, and .* is 4×12"):
        dataset["in/5"].image  # noqa: B018


def test_a_fingerprint_follows_only_its_own_objects(write_json):
    before, after = (vt.datasets.coco(write_json(own)) for own in (annotations(), annotations(iscrowd=1)))
    assert [old.fingerprint == new.fingerprint for old, new in zip(before, after, strict=True)] == [False, True]


@pytest.fixture
def yolo_folder(tmp_path):
    for name in "images", "labels":
        (tmp_path / name).mkdir()
    for name in "a", "empty":
        Image.new("L", (40, 20)).save(tmp_path / f"images/{name}.png")
    (tmp_path / "labels/a.txt").write_bytes(b"\xef\xbb\xbf1 0.5 0.5 0.5 0.5\r\n\r\n0 0 0 0.5 0 0.5 1")
    (tmp_path / "data.yaml").write_text("path: ../datasets/elsewhere\nval: images\nnames: [no, 007]")
    return tmp_path


def test_yolos_boxes_and_polygons_may_share_a_file(yolo_folder):
    first, empty = vt.datasets.yolo(yolo_folder / "data.yaml")
    assert named_boxes(first) == [("007", [10, 5, 30, 15]), ("no", [0, 0, 20, 20])]
    assert (named_boxes(empty), first.image.shape) == ([], (20, 40, 3))
    (yolo_folder / "images/a.png").unlink()
    with pytest.raises(vt.MissingData, match=r"a\.txt has no image"):
        vt.datasets.yolo(yolo_folder / "data.yaml")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("2 0.5 0.5 0.1 0.1", "the class 2 is none of"),
        ("0 20 10 8 8", "20 lies outside 0 to 1"),
        ("0 0.5 0.5 -0.001 0.1", "negative size"),
        ("0 0.5 nan 0.1 0.1", "not a finite number"),
        ("0 0.5 0.5 0.1", "is no object"),
        ("0 0.5 0.5 0.1 0.1 0.9", "is no object"),
    ],
)
def test_a_bad_label_is_named_with_its_file_and_line(yolo_folder, line, words):
    (yolo_folder / "labels/a.txt").write_text(f"0 0.5 0.5 0.1 0.1\n{line}\n")
    with pytest.raises(vt.InputError, match=rf"a\.txt, line 2: .*{words}"):
        vt.datasets.yolo(yolo_folder / "data.yaml")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[:-30], "not valid XML"),
        (lambda text: text.replace("<xmax>9", "<xmax>1"), "object 1, has the box .* of negative size"),
        (lambda text: text.replace("<ymin>3", "<ymin>nan"), "object 1, lacks"),
    ],
)
def test_a_users_own_voc_files(tmp_path, change, words):
    for folder in "Annotations", "JPEGImages", "ImageSets/Main":
        (tmp_path / folder).mkdir(parents=True)
    Image.new("RGB", (12, 12)).save(tmp_path / "JPEGImages/a.jpg")
    (tmp_path / "ImageSets/Main/val.txt").write_text("a\n")
    box = "<bndbox><xmin>2</xmin><ymin>3</ymin><xmax>9</xmax><ymax>8</ymax></bndbox>"
    text = f"<annotation><object><name>helmet</name><part><name>strap</name></part>{box}</object></annotation>"
    (tmp_path / "Annotations/a.xml").write_text(text)
    assert named_boxes(vt.datasets.voc(tmp_path, truth="instances")[0]) == [("helmet", [1, 2, 9, 8])]
    (tmp_path / "Annotations/a.xml").write_text(change(text))
    with pytest.raises(vt.InputError, match=rf"a\.xml.*{words}"):
        vt.datasets.voc(tmp_path, truth="instances")


def test_a_folder_of_maps_that_number_the_objects(tmp_path):
    numbered = np.zeros((20, 20), np.uint8)
    numbered[2:8, 2:8], numbered[8:14, 2:8] = 1, 7
    for name, pixels in ("a", numbered), ("empty", 0 * numbered):
        for folder in "images", "objects":
            (tmp_path / folder).mkdir(exist_ok=True)
            Image.fromarray(pixels).save(tmp_path / folder / f"{name}.png")
    dataset = vt.datasets.folder(tmp_path / "images", truth={"instances": tmp_path / "objects"})

    def recall(masks_of):
        def detect(image):
            return {"masks": masks_of(image), "scores": [1] * len(masks_of(image))} if image.any() else None

        return vt.evaluate.object_detection(detect, dataset, masks=True, degradations={"shift": [1]}).score("ar100")

    assert (recall(lambda image: [image == 1, image == 7]), recall(lambda image: [image == 7])) == (1, 0.5)
