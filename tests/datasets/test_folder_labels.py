"""Where `folder` finds labels. Each layout is written here, with the labels that its author means."""

import hashlib

import pytest
from PIL import Image

import visiontest as vt


@pytest.fixture
def made(tmp_path):
    """A dataset of these images and tables."""

    def make(names, tables=None, **options):
        for name in [*names.split(), *(tables or {})]:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        for level, name in enumerate(names.split()):
            Image.new("L", (4, 4), level * 40).save(tmp_path / f"{name}.png")
        for name, content in (tables or {}).items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return vt.datasets.folder(tmp_path, **options)

    return make


def labels(dataset):
    return [item.label for item in dataset]


@pytest.mark.parametrize(
    ("names", "expected", "splits"),
    [
        ("train/cat/1 train/dog/1 val/cat/1", ["cat", "dog", "cat"], ["train", "train", "val"]),
        ("Test/cat.1 Train/dog.1", ["cat", "dog"], ["Test", "Train"]),
        ("test/1 train/cat/1", [None, "cat"], ["test", "train"]),
        ("train/1 valid/1", [None, None], ["train", "valid"]),
        ("bus/1 train/1", ["bus", "train"], [None, None]),
        ("train/bus/1 train/train/1", ["bus", "train"], ["train", "train"]),
        ("bat-1 bat-2 cup-1", ["bat", "bat", "cup"], [None] * 3),
        ("IMG_0001 IMG_0002", [None, None], [None] * 2),
        ("DSC01234 IMG_0002 PXL_20240101_7", [None] * 3, [None] * 3),
        ("scan_1 scan_2", [None, None], [None] * 2),
    ],
)
def test_labels_and_splits_in_paths(made, names, expected, splits):
    dataset = made(names)
    assert (dataset.ids, labels(dataset)) == (names.split(), expected)
    assert [item.metadata.get("split") for item in dataset] == splits


def test_a_way_that_is_named_is_taken(made):
    assert labels(made("train/a/bat_1 val/b/bat_2", labels="filename")) == ["bat", "bat"]
    assert labels(made("", labels="subfolder")) == ["a", "b"]
    with pytest.raises(vt.InputError, match=r"no class for 'val/3' \(train, val and test are splits\)"):
        made("val/3", labels="subfolder")


@pytest.mark.parametrize(("names", "old"), [("img_1 img_2", "img"), ("train/cat/1 val/dog/1", "train"), ("a b", None)])
def test_fingerprints_are_those_of_the_first_release(made, tmp_path, names, old):
    """It hashed the file's hash and the label that it had guessed."""
    item = made(names)[0]
    file = hashlib.sha256((tmp_path / f"{item.id}.png").read_bytes()).hexdigest()
    assert item.fingerprint == hashlib.sha256(f"{file}\n{old!r}".encode()).hexdigest()[:16]
    assert made("", labels=lambda item_id: "other")[0].fingerprint != item.fingerprint


LABELS = "file,label\n007.png,café\n7.png,sea lion\nb.png,01\n"


@pytest.mark.parametrize(
    "content",
    [
        LABELS,
        LABELS.replace("\n", "\r\n"),
        LABELS.replace("\n", "\r"),
        *(LABELS.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(LABELS.replace(",", delimiter) for delimiter in ("\t", ";", ", ", "|")),
        "sep=;\n" + LABELS.replace(",", ";"),
        "My labels; final\n\n" + LABELS.replace("\n", "\n\n") + ",\n",
        LABELS.replace("file,label", " File Name , CLASS "),
        LABELS.replace("file,label\n", ""),
        LABELS.replace("file,label", "# as of May"),
        LABELS.replace("file,label", "a,b"),
        LABELS.replace(".png", ""),
        'label,note,id\ncafé,"a, b",007\n"sea lion",,7\n01,,b',
        "kind,photo\ncafé,007\nsea lion,7\n01,b",
        "photo,note,class\n007,x,café\n7,y,sea lion\nb,z,01",
        "photo,01,café,sea lion\n007,0,1,0\n7,0,0,1\nb,1,0,0",
    ],
    ids=lambda content: ascii(content)[:30],
)
def test_label_tables(made, content):
    assert labels(made("7 007 b", {"labels.csv": content})) == ["café", "sea lion", "01"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LABELS.replace("007.png", "7"), "line 3: '7.png' is labelled both"),
        (LABELS.replace("b.png", "c.png"), "line 4: there is no file 'c.png'"),
        (LABELS.replace("file,label", "c.png,cat"), "line 1: there is no file 'c.png'"),
        (LABELS.replace("b.png,01\n", ""), "no label for 'b'"),
        (LABELS.replace(",01", ","), "line 4: the label is missing"),
        (LABELS.replace(",01", ",#N/A"), "line 4: the label is missing"),
        (LABELS.replace("sea lion", "lion, sea"), "line 3: 3 cells under 2 headings"),
        ("photo,kind,site\n007,a,x\n7,b,y\nb,c,z", "no header row that says which holds the labels"),
        ("photo,cat,dog\n007,1,0\n7,1,1\nb,0,1", "line 3: '7' has the classes 'cat', 'dog'"),
        ("photo,kind\nx,cat\ny,dog", "no label to any of the files"),
        ("file,cat,dog\nunit,-,-\n007,1,0\n7,0,1\nb,0,1", "no header row that says"),
        ("photo\n007\n7\nb", "no label to any of the files"),
        ("", "is empty"),
    ],
)
def test_ambiguous_label_tables(made, content, message):
    with pytest.raises(vt.InputError, match=f"labels.csv.*{message}"):
        made("7 007 b", {"labels.csv": content})


def test_roboflows_table_in_each_split(made):
    header = "filename, cat, dog\n"
    tables = {"train/_classes.csv": f"{header}a.png, 0, 1\nb.png, 1, 0", "valid/_classes.csv": f"{header}a.png, 1, 0"}
    assert labels(made("train/a train/b valid/a", tables)) == ["dog", "cat", "cat"]


JSON_LINES = '{"file_name": "x/a.png", "label": 0, "age": 3, "boxes": [1]}\n\n{"label": 1, "file_name": "y/b.png"}\n'


@pytest.mark.parametrize(
    "tables", [{"metadata.jsonl": JSON_LINES}, {"metadata.csv": "file_name,age,label\nx/a.png,3,0\ny/b.png,,1"}]
)
def test_hugging_faces_tables_give_labels_and_metadata(made, tables):
    dataset = made("x/a y/b", tables)
    assert [(item.label, item.metadata) for item in dataset] == [("0", {"age": 3}), ("1", {})]


@pytest.mark.parametrize(
    ("text", "message"),
    [(JSON_LINES[:-9], "line 3: not valid JSON"), ("[1]", "line 1: not an object"), ('{"label": [1]}', "no single")],
)
def test_damaged_json_lines(made, text, message):
    with pytest.raises(vt.InputError, match=f"metadata.jsonl.*{message}"):
        made("x/a y/b", {"metadata.jsonl": text})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("labels.txt", "cat\ndog\n"),
        ("labels.txt", "0 cat\n1 big dog\n"),
        ("labels.txt", "cat, true cat\ndog, hound\n"),
        ("labels.csv", "cat\ndog\n"),
        ("metadata.csv", "id,label\n0,cat\n1,dog\n"),
        ("metadata.csv", "setting,value\ncamera,A7\n"),
        ("metadata.csv", "file_name,site\ncat/1.png,Oslo\ndog/1.png,Rome\n"),
    ],
)
def test_other_tables_beside_class_folders_block_nothing(made, name, text):
    assert labels(made("cat/1 dog/1", {name: text})) == ["cat", "dog"]


def test_a_table_with_only_its_header_is_refused(made):
    with pytest.raises(vt.InputError, match=r"metadata\.csv gives no label to any"):
        made("a b", {"metadata.csv": "file_name,label\n"})


def test_captions_are_no_labels(made):
    dataset = made("a b", {"metadata.csv": "file_name,text\na.png,A cat\nb.png,A dog"})
    assert (labels(dataset), dataset[0].metadata) == ([None, None], {"text": "A cat"})


def test_a_table_of_labels_is_no_table_of_points(made, tmp_path, monkeypatch):
    made("", {"p/a.csv": "1,2\n3,4", "p/b.csv": "5,6\n7,8", "p/classes.csv": "a,leaf\nb,stem"}, labels=None)
    monkeypatch.chdir(tmp_path)
    dataset = vt.datasets.folder("p", labels="p/classes.csv")
    assert (dataset.ids, labels(dataset)) == (["a", "b"], ["leaf", "stem"])


def test_the_source_of_the_labels_is_told_and_blocks_no_baseline(made, tmp_path):
    def run(dataset):
        options = {"degradations": "brightness", "severities": [0]}
        return vt.evaluate.image_recognition(lambda image: "dog" if image.any() else "cat", dataset, **options)

    by_folder = made("cat/1 dog/1")
    assert repr(by_folder).endswith("2 items, 2 classes, labels from the subfolders>")
    vt.save_baseline(run(by_folder), tmp_path / "baseline.json")
    by_table = made("", {"labels.csv": "cat/1,cat\ndog/1,dog"})
    for derived in (by_table[:1], by_table.resized(2), vt.degradations.at_resolutions(by_table, [2])):
        assert repr(derived).endswith("labels from labels.csv>")
    result = run(by_table)
    assert result.provenance["labels from"] == "labels.csv"
    vt.assert_no_regression(result, path=tmp_path / "baseline.json")
    assert "labels from" not in repr(made("", labels=None))
