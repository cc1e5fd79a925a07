"""Other libraries' datasets, images and tensors. The right pixels are those that each test saves."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image as Pillow
from stand_ins import ClassLabel, HuggingFace, Image, ImageFolder, Subset, Tensor, default_loader, to_tensor

import visiontest as vt

IDS = ["cat/a", "cat/b", "dog/a", "dog/c"]
LABELS = ["cat", "cat", "dog", "dog"]
PIXELS = (
    np.random.default_rng(0).integers(0, 100, (4, 6, 8, 3), np.uint8) + np.uint8([0, 0, 150, 150])[:, None, None, None]
)


@pytest.fixture
def pets(tmp_path):
    for item_id, pixels in zip(IDS, PIXELS, strict=True):
        (tmp_path / "pets" / item_id).parent.mkdir(parents=True, exist_ok=True)
        Pillow.fromarray(pixels).save(tmp_path / "pets" / f"{item_id}.png")
    return tmp_path / "pets"


def hugging_face(pets, rows=range(4), **columns):
    columns = {"img": [pets / f"{item_id}.png" for item_id in IDS], "kind": [0, 0, 1, 1], **columns}
    features = {"img": Image(), "kind": ClassLabel(["cat", "dog"])}
    return HuggingFace({key: [values[row] for row in rows] for key, values in columns.items()}, features)


def fingerprints(dataset):
    return {item.id: item.fingerprint for item in dataset}


def by_mean(image):
    return "cat" if image.mean() < 128 else "dog"


@pytest.mark.parametrize("make", [ImageFolder, hugging_face])
def test_ids_labels_and_pixels(pets, make):
    dataset = vt.datasets.wrap(make(pets))
    assert (dataset.ids, [item.label for item in dataset]) == (IDS, LABELS)
    assert np.array_equal([item.image for item in dataset], PIXELS)


def test_order_and_selection_change_no_id_or_fingerprint(pets):
    whole = fingerprints(vt.datasets.wrap(ImageFolder(pets)))
    for part in (Subset(Subset(ImageFolder(pets), [1, 3, 0]), [1, 2]), hugging_face(pets, [3, 0])):
        assert fingerprints(vt.datasets.wrap(part)) == {item_id: whole[item_id] for item_id in ("dog/c", "cat/a")}
    assert vt.datasets.wrap(Subset(list(PIXELS), [3, 1])).ids == ["3", "1"]


def test_the_fingerprint_follows_the_content(pets):
    before, stated = (fingerprints(vt.datasets.wrap(ImageFolder(pets), fingerprint=own)) for own in (None, "v1"))
    Pillow.fromarray(PIXELS[1] ^ np.eye(6, 8, 7, np.uint8)[..., None]).save(pets / "cat/b.png")
    after = fingerprints(vt.datasets.wrap(ImageFolder(pets)))
    assert [item_id for item_id in IDS if before[item_id] != after[item_id]] == ["cat/b"]
    assert fingerprints(vt.datasets.wrap(ImageFolder(pets), fingerprint="v1")) == stated
    one, other = (vt.datasets.wrap([(PIXELS[0], Tensor([count]))], truth={"count": 1}) for count in (1, 2))
    assert fingerprints(one) != fingerprints(other)


def test_only_the_samples_that_are_used_are_read(pets):
    read, table = [], hugging_face(pets, age=[1, 9, 2, 7])
    folder = ImageFolder(pets, loader=lambda path: read.append(path) or default_loader(path))
    vt.datasets.wrap(folder).resized(4).where(label="dog")[1].image  # noqa: B018
    assert set(read) == {folder.samples[0][0], folder.samples[3][0]}
    assert vt.datasets.wrap(table, metadata={"age": "age"}).where(age=vt.between(5, 10)).classes == ["cat", "dog"]
    assert set(table.decoded) == {0}


def test_tensors_with_the_channels_first(pets):
    dataset = vt.datasets.wrap(ImageFolder(pets, to_tensor, target_transform=lambda target: Tensor(1 - target)))
    assert [item.label for item in dataset] == [1, 1, 0, 0]
    np.testing.assert_allclose([item.image for item in dataset], PIXELS / 255, atol=1e-7)
    assert vt.datasets.wrap([to_tensor(PIXELS[0, ..., 0])])[0].image.shape == (6, 8)


def test_parts_by_key_position_or_function():
    indices = np.arange(48, dtype=np.uint8).reshape(6, 8) % 3
    painted = Pillow.fromarray(indices)
    painted.putpalette([0, 0, 0, 200, 0, 0, 0, 200, 0])
    sample = {"photo": PIXELS[0], "map": painted, "file": "a.png", "about": {"kind": "cat"}}
    (item,) = vt.datasets.wrap([sample], label=lambda s: s["about"]["kind"], id="file", truth={"class_map": "map"})
    assert (item.id, item.label, item.truth["class_map"].tolist()) == ("a.png", "cat", indices.tolist())
    (item,) = vt.datasets.wrap([(PIXELS[0], Tensor(indices[None] > 0))], truth={"mask": 1})
    assert (item.label, item.truth["mask"].tolist()) == (None, (indices > 0).tolist())


def test_withheld_labels_are_none(pets):
    assert vt.datasets.wrap(hugging_face(pets, kind=[-1] * 4)).classes == []


@pytest.mark.parametrize("color", ["rgb", "gray"])
@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK"])
def test_color_is_as_folder_has_it(tmp_path, mode, color):
    picture = Pillow.fromarray(np.dstack([PIXELS[2], PIXELS[0, ..., 0]])).convert("RGBA" if "A" in mode else "RGB")
    picture = picture.convert(mode)
    picture.save(tmp_path / ("a.tif" if mode == "CMYK" else "a.png"))
    expected = vt.datasets.folder(tmp_path, color=color)[0].image
    for dataset in (vt.datasets.wrap([picture], color=color), vt.datasets.from_arrays([picture], color=color)):
        assert np.array_equal(dataset[0].image, expected)


@pytest.mark.parametrize("make", [vt.datasets.wrap, vt.datasets.from_arrays])
def test_normalized_tensors_are_refused(make):
    with pytest.raises(vt.InputError, match=r"floats from -2 to .*move the normalization into the algorithm"):
        make([Tensor((to_tensor(PIXELS[0] * (PIXELS[0] > 9)).numpy() - 0.5) / 0.25)])


def test_a_random_transform_is_refused(pets):
    rng = np.random.default_rng(0)
    with pytest.raises(vt.InputError, match="'cat/a' of pets differs each time"):
        vt.datasets.wrap(ImageFolder(pets, lambda image: rng.permutation(np.asarray(image))))


def test_labels_that_a_subclass_changes_are_not_taken_from_its_list(pets):
    class Swapped(ImageFolder):
        def __getitem__(self, index):
            image, target = super().__getitem__(index)
            return image, 1 - target

    with pytest.raises(vt.InputError, match=r"lists the label 0 for 'cat/a', and gives 1.*label=lambda"):
        vt.datasets.wrap(Swapped(pets))
    assert vt.datasets.wrap(Swapped(pets), label=lambda sample: sample[1]).classes == [1, 0]


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        ({"train": [], "test": []}, {}, "'train', 'test'. Pass one split"),
        (iter(PIXELS), {}, "no length or cannot be indexed"),
        ([], {}, "empty"),
        ("pets", {}, "vt.datasets.folder"),
        ([(PIXELS[0], PIXELS[0, ..., 0])], {}, "not a class.*truth={'mask': 1}"),
        ([{"left": PIXELS[0], "right": PIXELS[1]}], {}, "Say which is the image"),
        ([{"image": PIXELS[0]}], {"label": "breed"}, "no part 'breed'. Choose from: 'image'"),
        ([(PIXELS[0], 0), (PIXELS[1], 0)], {"id": 1}, "repeats the ids '0'"),
        (list(PIXELS), {"color": "RGB"}, "Unknown color"),
    ],
)
def test_bad_input_is_named(dataset, options, message):
    with pytest.raises(vt.InputError, match=message):
        vt.datasets.wrap(dataset, **options)


def test_two_kinds_of_class_need_a_choice(pets):
    table = hugging_face(pets, size=[1, 0, 1, 0])
    table.features["size"] = ClassLabel(["small", "large"])
    with pytest.raises(vt.InputError, match=r"'kind', 'size'\. Choose one with label="):
        vt.datasets.wrap(table)
    assert vt.datasets.wrap(table, label="size", metadata={"kind": "kind"}).where(kind="dog")[0].label == "large"


def test_the_expression_rebuilds_an_image_folder(pets):
    dataset = vt.datasets.wrap(ImageFolder(pets), color="gray").resized(4)
    libraries = {"vt": vt, "torchvision": SimpleNamespace(datasets=SimpleNamespace(ImageFolder=ImageFolder))}
    assert fingerprints(eval(dataset.expression, libraries)) == fingerprints(dataset)
    assert vt.datasets.wrap(ImageFolder(pets, to_tensor)).resized(4).expression == "dataset"


@pytest.mark.filterwarnings("error:visiontest runs this test in one process")
def test_workers_get_pixels_and_never_the_dataset(pets):
    folder = ImageFolder(pets)
    folder.lock = threading.Lock()  # cannot be pickled, as an open HDF5 file cannot
    dataset = vt.datasets.wrap(Subset(folder, [0, 1, 2, 3] * 3)).resized(4)
    here, there = (vt.evaluate.image_recognition(by_mean, dataset, degradations="brightness", jobs=n) for n in (1, 2))
    assert there.curve("recognition_rate", over="severity") == here.curve("recognition_rate", over="severity")
    assert (there.score("recognition_rate", severity=0), there.score("recognition_rate", severity=5)) == (1, 0.5)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_sample_is_named_in_the_middle_of_a_run(jobs):
    samples = [(PIXELS[0] / 255 - (row == 37), "cat") for row in range(60)]
    with pytest.raises(vt.InputError, match="Image '37' holds floats"):
        vt.evaluate.image_recognition(by_mean, vt.datasets.wrap(samples), degradations="fog", severities=0, jobs=jobs)


def test_from_arrays_takes_tensors():
    dataset = vt.datasets.from_arrays(
        Tensor(np.moveaxis(PIXELS, 3, 1)), labels=Tensor([0, 0, 1, 1]), metadata={"age": Tensor([1, 9, 2, 7])}
    )
    assert np.array_equal([item.image for item in dataset], PIXELS)
    assert dataset.where(label=1, age=7).ids == ["3"]


def test_from_arrays_takes_the_colors_that_a_pil_image_shows():
    pictures = [Pillow.new("RGB", (8, 6), (255, 0, 0)).convert(mode) for mode in ("P", "CMYK", "HSV", "RGB")]
    assert [item.image[0, 0].tolist() for item in vt.datasets.from_arrays(pictures)] == [[255, 0, 0]] * 4
