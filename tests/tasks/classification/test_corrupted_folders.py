"""The published folders of ImageNet-C, on a small tree of the same layout. Expected values are worked by hand."""

import shutil
from statistics import fmean

import pytest
from PIL import Image

import visiontest as vt
from visiontest.degradations.corruptions import published

FIFTEEN = list(published.ALEXNET_ERRORS)[:15]


def write(root, names):
    """The dark class turns light under fog from severity 4, and under spatter."""
    for name in names:
        for severity in range(1, 6):
            is_spoiled = name == "spatter" or (name == "fog" and severity > 3)
            for label, level in (("n01", 200 if is_spoiled else 20), ("n02", 200)):
                (folder := root / name / str(severity) / label).mkdir(parents=True)
                for number in (1, 2):
                    Image.new("L", (8, 8), level).save(folder / f"val_{number}.JPEG")
    return root


def classify(image):
    return "n01" if image[..., 2].mean() < 128 else "n02"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    top = tmp_path_factory.mktemp("ImageNet-C")
    write(top / "extra", ["spatter"])
    return write(top, FIFTEEN)


@pytest.fixture(scope="module")
def result(root):
    return vt.evaluate.image_recognition(classify, vt.datasets.imagenet_c(root, per_class=1), jobs=1)


def test_corruption_and_severity_are_conditions(root):
    dataset = vt.datasets.imagenet_c(root)
    assert (len(dataset), dataset.classes) == (16 * 5 * 4, ["n01", "n02"])
    assert dataset.ids == ["n01/val_1", "n01/val_2", "n02/val_1", "n02/val_2"]
    assert [dataset.find("n01/val_2", corruption="fog", severity=s).image[0, 0, 0] for s in (3, 4)] == [20, 200]
    part = vt.datasets.imagenet_c(root, corruptions=["fog", "snow"], severities=2, per_class=1)
    assert list(map(repr, eval(part.expression))) == list(map(repr, part))
    assert [item.conditions for item in part[::2]] == [{"corruption": name, "severity": 2} for name in ("snow", "fog")]


def test_the_mean_corruption_error_leaves_out_the_held_out_corruptions(result):
    assert result.score("corruption_error", corruption="fog") == pytest.approx(2 * 0.5 / (5 * 0.819324))
    assert result.score("corruption_error", corruption="spatter") == pytest.approx(0.5 / 0.717512)
    assert result.score("mean_corruption_error") == pytest.approx(0.2 / 0.819324 / 15)
    assert result.details["confusion"]["classify"]["fog"]["n01"] == {"n01": 3, "n02": 2}
    mean, each, *_, worst = result.views
    assert ([row[0] for row in mean.rows], [row[0] for row in each.rows]) == (
        ["mean_corruption_error"],
        [*FIFTEEN, "spatter"],
    )
    assert worst.rows[0].pictures[0].caption == "fog 4: n02, should be n01"


def test_gates_pass_a_classifier_with_one_answer_under_one_corruption_but_not_under_all(result, root):
    vt.assert_at_most(result, "mean_corruption_error", 0.02)
    with pytest.raises(AssertionError, match=r"find\('n01/val_1', corruption='fog', severity=4\).image"):
        vt.assert_at_most(result, "mean_corruption_error", 0.01)
    constant = vt.evaluate.image_recognition(lambda image: "n01", vt.datasets.imagenet_c(root, per_class=1), jobs=1)
    assert constant.score("mean_corruption_error") == pytest.approx(
        fmean(0.5 / published.ALEXNET_ERRORS[n] for n in FIFTEEN)
    )
    with pytest.raises(AssertionError, match="same output"):
        vt.assert_at_most(constant, "mean_corruption_error", 0.9)


def test_only_the_whole_set_can_be_set_beside_published_figures(result, root, monkeypatch):
    assert result.notes[0].endswith("the published files of 50,000 images, and this is 2 images of them.")
    monkeypatch.setattr(published, "_IMAGES", 2)
    whole = vt.evaluate.image_recognition(classify, vt.datasets.imagenet_c(root, per_class=1), jobs=1)
    assert whole.notes == ("Corruption errors can be set beside published ones.",)


def test_its_images_are_not_degraded_again(root):
    with pytest.raises(vt.InputError, match="corrupted already"):
        vt.evaluate.image_recognition(classify, vt.datasets.imagenet_c(root, corruptions="fog"), severities=[1])


def test_an_archive_and_what_systems_leave_behind_read_like_the_folder(tmp_path, own_cache):
    clean = list(map(repr, vt.datasets.imagenet_c(top := write(tmp_path / "weather", ["fog"]))))
    (top / "fog/1/n01/._val_1.JPEG").write_bytes(b"resource fork")
    (top / "fog/1/.DS_Store").touch()
    (top / "__MACOSX/fog").mkdir(parents=True)
    for place in (top, top / "fog", shutil.make_archive(top, "tar", top)):
        assert list(map(repr, vt.datasets.imagenet_c(place))) == clean


def test_what_is_missing_or_doubled_is_named(tmp_path):
    def refused(error, words, **options):
        with pytest.raises(error, match=words):
            vt.datasets.imagenet_c(tmp_path, **options)

    refused(vt.MissingData, "holds no <corruption>/<severity>")
    write(tmp_path, ["snow", "fog"])
    refused(vt.InputError, "Did you mean 'fog'", corruptions="fogg")
    refused(vt.InputError, "Unknown severity of ImageNet-C 0", severities=[0, 1])
    refused(vt.InputError, "per_class=0", per_class=0)
    refused(vt.MissingData, "no folder 'frost'", corruptions=["fog", "frost"])
    (tmp_path / "fog/5/n02/val_2.JPEG").unlink()
    refused(vt.MissingData, r"fog.5 lacks 1 image of .*snow.1 \('n02/val_2'\)")
    shutil.rmtree(tmp_path / "snow/2")
    refused(vt.MissingData, "snow.2 does not exist")
    (tmp_path / "fog/1/n01/val_1.JPEG").rename(tmp_path / "fog/1/val_1.JPEG")
    refused(vt.InputError, "is not in the folder of a class", corruptions="fog")
    write(tmp_path / "copy", ["fog"])
    refused(vt.InputError, "two folders of fog")
