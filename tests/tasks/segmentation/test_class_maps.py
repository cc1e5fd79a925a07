"""Scoring by class, with ignored pixels. Expected values are worked out by hand, or by `plain_iou`."""

import base64
import io
import shutil

import numpy as np
import pytest
from PIL import Image

import visiontest as vt

CLEAN = {"degradations": "shift", "severities": [0]}


def stripes(*values):
    """Each value fills 4 columns of 12 rows."""
    return np.tile(np.repeat(np.array(values, np.uint8), 4), (12, 1))


def plain_iou(found, truth, ignore):
    found, truth = found[truth != ignore], truth[truth != ignore]
    classes = (set(found.tolist()) | set(truth.tolist())) - {0}
    return np.mean([((found == c) & (truth == c)).sum() / ((found == c) | (truth == c)).sum() for c in classes])


@pytest.fixture
def saved(tmp_path):
    """Each image is its own truth, so that an algorithm can be a look-up table."""

    def make(*maps, key="mask", **options):
        for name in ("images", "truth"):
            (tmp_path / name).mkdir(exist_ok=True)
            for number, values in enumerate(maps):
                Image.fromarray(values).save(tmp_path / name / f"{number}.png")
        return vt.datasets.folder(tmp_path / "images", truth={key: tmp_path / "truth"}, **options)

    return make


def run(algorithm, dataset, **options):
    return vt.evaluate.sweep(algorithm, dataset, **{"metrics": "iou", **CLEAN, **options})


def void_as(value):
    return lambda image: np.where(image == 255, value, image)


def reasons(result):
    return " ".join(flag.reason for flag in result.flags)


@pytest.mark.parametrize("key", ["mask", "class_map"])
def test_swapped_classes_score_nothing_though_each_image_has_one(saved, key):
    dataset = saved(stripes(0, 2), stripes(0, 1), key=key)
    result = run({"right": lambda image: image, "swapped": lambda image: np.array([0, 2, 1])[image]}, dataset)
    assert (result.score("iou", algorithm="right"), result.score("iou", algorithm="swapped")) == (1, 0)
    assert not result.flags


def test_a_mask_is_scored_against_all_classes_however_it_is_written(saved):
    dataset = saved(stripes(0, 0, 1, 2), stripes(0, 0, 3, 3))
    forms = {"bool": lambda image: image > 0, "white": lambda image: (image > 0) * np.uint8(255)}
    result = run({**forms, "ones": lambda image: (image > 0).astype(int)}, dataset)
    vt.assert_at_least(result.select(algorithm=list(forms)), "iou", 1)
    with pytest.warns(UserWarning, match="'ones' gives only 0 and 1.*class_map"):
        vt.assert_at_least(result.select(algorithm="ones"), "iou", 1)
    as_classes = run(lambda image: (image > 0).astype(int), saved(stripes(0, 0, 1, 2), key="class_map"))
    assert as_classes.per_item("iou") == {"0": (1 / 2 + 0) / 2, "1": 0}


def test_a_plain_mask_takes_any_labels_and_no_further_calls(saved, no_repeated_calls):
    calls = []

    def instances(image):
        calls.append(image)
        return (image > 0) * np.arange(12)[:, None].clip(2)

    result = run(instances, saved(stripes(0, 1), stripes(255, 0)))
    assert (result.score("iou"), len(calls), result.flags) == (1, 2, ())
    assert result.provenance["options"].keys() == {"degradations", "repeats", "metrics"}


def test_0_and_255_is_0_and_1():
    assert vt.metrics.iou([[0, 255, 255]], [[0, 0, 1]]) == vt.metrics.iou([[0, 1, 1]], [[0, 0, 255]]) == 1 / 2
    assert vt.metrics.iou([[0, 0, 255]], [[0, 1, 255]]) == (0 + 1) / 2


def test_a_segmenter_that_collapses_to_one_class_does_not_meet_its_baseline(saved, tmp_path):
    dataset = saved(stripes(0, 0, 1, 2))
    vt.save_baseline(run({"mine": lambda image: image}, dataset), tmp_path / "b.json")
    with pytest.raises(AssertionError, match="scored by class"):
        vt.assert_no_regression(run({"mine": lambda image: image.clip(0, 1)}, dataset), path=tmp_path / "b.json")


def test_classes_against_colors_without_numbers_are_refused(saved):
    red, green = (np.dstack([stripes(0, 200) * (band == own) for band in range(3)]) for own in (0, 1))
    assert run(lambda image: image.any(axis=2) * 7, saved(red)).score("iou") == 1
    assert run(lambda image: image.any(axis=2), saved(red, green)).score("iou") == 1
    with pytest.raises(vt.InputError, match=r"has colors.*classes="):
        run(lambda image: image.any(axis=2) * 7, saved(red, green))


@pytest.mark.parametrize("place", ["folder", "sweep"])
def test_ignored_pixels_move_with_the_image(saved, place):
    options = {place: {"ignore": 255}}
    dataset = saved(stripes(0, 1, 255, 2, 0), **options.get("folder", {}))
    metrics = {"iou": "iou", "counted": vt.Metric(lambda output, case: case.valid.sum(), better=None)}
    moves = {"turn": vt.Transform.rotation(180), "slide": vt.Transform.translation(4, 0)}
    for sized in (dataset, dataset.resized((12, 20)), vt.degradations.at_resolutions(dataset, [20])):
        result = run(void_as(2), sized, metrics=metrics, degradations=moves, severities=1, **options.get("sweep", {}))
        assert result.curve("iou", over="degradation") == {"turn": 1, "slide": 1}
        assert result.curve("counted", over="degradation") == {"turn": 4 * 48, "slide": 3 * 48}
        assert not result.flags


def test_ignored_pixels_stay_out_of_the_controls(saved):
    """Without them, class 1 everywhere scores 2/3, and class 255 everywhere nothing."""
    dataset = saved(stripes(0, 1, 1, 255, 255, 255))
    with pytest.raises(AssertionError, match=r"no better than the trivial algorithm 'everything', with 0\.6667"):
        vt.assert_at_least(run(lambda image: (image == 255) + 1, dataset, ignore=255), "iou", 0.1)


def test_a_full_mask_is_held_to_a_full_mask_where_the_truth_has_classes(saved):
    result = run(lambda image: image >= 0, saved(stripes(0, 1, 2, 3), key="class_map"))
    with pytest.raises(AssertionError, match=r"no better than the trivial algorithm 'everything', with 0\.75"):
        vt.assert_at_least(result, "iou", 0.5)


@pytest.mark.parametrize(("algorithm", "count"), [(void_as(2), 3), (lambda image: image > 0, 2)])
def test_ignored_pixels_are_gray_in_the_pictures(saved, algorithm, count):
    result = run(algorithm, saved(stripes(0, 1, 255, 2)), ignore=255)
    pictures = result._study.pictures("0", result.cells("iou")[0].where)[1:]
    assert len(pictures) == count
    for picture in pictures:
        pixels = np.array(Image.open(io.BytesIO(base64.b64decode(picture.data))).convert("RGB"))
        is_gray = ((pixels == pixels[..., :1]) & (pixels % 255 != 0)).all(axis=(0, 2))
        np.testing.assert_array_equal(is_gray, np.repeat([0, 0, 1, 0], len(is_gray) // 4))


def test_255_that_nobody_explains_is_flagged(saved):
    dataset = saved(stripes(0, 1, 255), stripes(0, 2, 255), stripes(0, 1, 2))
    for algorithm in (void_as(0), lambda image: (image > 0) * np.uint8(255)):
        result = run(algorithm, dataset)
        assert {flag.items for flag in result.flags} == {("0", "1")}
        with pytest.raises(AssertionError, match="ignore=255"):
            vt.assert_at_least(result, "iou", 0.1)
    assert not run(lambda image: image if 2 in image else image.clip(0, 1), dataset).flags
    stated = run(void_as(0), dataset, ignore=[])
    assert (stated.per_item("iou"), stated.flags) == ({"0": 0.5, "1": 0.5, "2": 1}, ())


def test_a_trimap_is_flagged_until_it_is_explained(saved):
    trimap = stripes(2, 2, 3, 1)
    assert "as in a trimap" in reasons(run(lambda image: image > 0, saved(trimap)))
    assert "as in a trimap" in reasons(run(lambda image: image > 0, saved(trimap, ignore=3)))
    assert not run(lambda image: image, saved(trimap)).flags
    vt.assert_at_least(run(lambda image: image != 2, saved(trimap, classes=[2, 1], ignore=3)), "iou", 1)


def test_a_truth_that_leaves_nothing_to_tell_apart_is_flagged(saved):
    assert "covers every pixel" in reasons(run(lambda image: image > 0, saved(stripes(255, 255))))
    assert "every object" in reasons(run(lambda image: image < 0, saved(stripes(0, 255)), ignore=255))
    assert not run(lambda image: image > 0, saved(stripes(255, 255), stripes(0, 255))).flags
    assert "every pixel is ignored" in reasons(run(lambda image: image, saved(stripes(9, 9), stripes(0, 1)), ignore=9))


def test_a_baseline_notices_ignore(saved, tmp_path):
    dataset = saved(stripes(0, 0, 1, 2, 9))
    vt.save_baseline(run({"mine": lambda image: image}, dataset), tmp_path / "b.json")
    with pytest.raises(AssertionError, match=r"the option ignore was null and is \[9\]"):
        vt.assert_no_regression(run({"mine": lambda image: image}, dataset, ignore=9), path=tmp_path / "b.json")


def test_the_breaking_point_ignores_pixels_too(saved):
    """Class 1 is lost once its gray of 1 has been brightened to 128."""
    dataset = saved(stripes(0, 0, 1, 255))
    options = {"metric": "iou", "limit": 0.9, "degradations": "brightness", "up_to": 0.64}

    def brighter_than_the_corner(image):
        return (image > image[0, 0]) & (image[0, 0] < 127)

    result = vt.evaluate.breaking_point(brighter_than_the_corner, dataset, ignore=255, **options)
    assert result.score("breaking_point") == pytest.approx(0.49)
    assert (result.provenance["options"]["ignore"], result.flags) == ([255], ())
    assert "ignore=255" in reasons(vt.evaluate.breaking_point(brighter_than_the_corner, dataset, **options))


def test_an_ignore_that_can_do_nothing_is_refused(saved, grays):
    dataset = saved(stripes(0, 1))
    for call, message in [
        (lambda: run(np.copy, dataset, metrics="psnr", ignore=255), "there are none"),
        (lambda: vt.evaluate.breaking_point(np.mean, grays, limit=0.5, ignore=255), "there are none"),
        (lambda: run(np.copy, grays, metrics="iou_with_clean", ignore=255), "has neither"),
        (lambda: run(np.copy, dataset, ignore="void"), "not a whole number"),
    ]:
        with pytest.raises(vt.InputError, match=message):
            call()


def stored(path):
    with Image.open(path) as picture:
        return np.array(picture)


def answering(dataset, outputs):
    """An algorithm that gives each image's map."""
    by_content = {item.image.tobytes(): outputs[item.id] for item in dataset}
    return lambda image: by_content[image.tobytes()]


def roughly(truth, void):
    """The truth, shifted, with the void as class 3."""
    return np.roll(np.where(truth == void, 3, truth), (5, 9), axis=(0, 1))


def test_vocs_maps(real_data, tmp_path):
    top = real_data("voc2012") / "VOCdevkit/VOC2012"
    maps = {path.stem: stored(path) for path in (top / "SegmentationClass").iterdir()}
    for name in maps:
        shutil.copy(top / f"JPEGImages/{name}.jpg", tmp_path)
    rough = {name: roughly(truth, 255) for name, truth in maps.items()}
    swapped = {name: np.where(truth % 255, 21 - truth, 0) for name, truth in maps.items()}
    for key in ("mask", "class_map"):
        dataset = vt.datasets.folder(tmp_path, truth={key: top / "SegmentationClass"})
        algorithms = {"rough": answering(dataset, rough), "swapped": answering(dataset, swapped)}
        result = run(algorithms, dataset, ignore=255, jobs=1)
        expected = {name: plain_iou(rough[name], truth, 255) for name, truth in maps.items()}
        assert result.per_item("iou", algorithm="rough") == pytest.approx(expected)
        assert (result.score("iou", algorithm="swapped"), result.flags) == (0, ())
    assert "ignore=255" in reasons(run(algorithms["rough"], dataset, jobs=1))


def test_camvids_maps(real_data):
    top = real_data("camvid")
    maps = {path.stem: stored(path) for path in (top / "testannot").iterdir()}
    rough = {name: roughly(truth, 11) for name, truth in maps.items()}
    dataset = vt.datasets.folder(top / "test", labels=None, truth={"class_map": top / "testannot"}, ignore=11)
    result = run(answering(dataset, rough), dataset, jobs=1)
    assert result.per_item("iou") == pytest.approx({name: plain_iou(rough[name], maps[name], 11) for name in maps})
    assert not result.flags
