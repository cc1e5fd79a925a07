"""Users' own sequences, and Oxford's layout, written here from known geometry."""

import pickle
import shutil

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.tasks.motion.sequences import shortened

FRAMES = [np.full((4, 5), level, np.uint8) for level in range(4)]


@pytest.fixture
def truth(turntable):
    return turntable(views=4, lines=8)


def make(truth, **changes):
    given = {"frames": FRAMES, "cameras": truth.cameras, "lines": truth.lines, **changes}
    return vt.datasets.sequence("mine", given.pop("frames"), **given)


def test_cameras_of_any_scale_and_sign_are_decomposed(truth):
    item = make(truth, cameras=truth.cameras * np.array([1, -3, 0.01, -1])[:, None, None])
    assert item.truth["rotations"] == pytest.approx(truth.rotations)
    assert item.truth["intrinsics"] == pytest.approx(truth.intrinsics, abs=1e-9)
    assert item.truth["translations"] == pytest.approx(np.array([[0, 0, 4]] * 4))
    assert item.truth["segments"] == pytest.approx(truth.segments)


def test_a_left_handed_world_gives_the_same_view_from_each_camera(truth):
    item = make(truth, cameras=truth.cameras * [1, 1, -1, 1], lines=truth.lines * [1, 1, -1])
    assert np.linalg.det(item.truth["rotations"]) == pytest.approx(1)
    seen = item.truth["lines"] @ item.truth["rotations"][2].T + item.truth["translations"][2]
    assert seen == pytest.approx(truth.lines @ truth.rotations[2].T + [0, 0, 4])


def test_a_baseline_would_notice_any_change(truth):
    changes = [{}, {"frames": FRAMES[::-1]}, {"lines": truth.lines * 1.01}, {"segments": truth.segments + 1}]
    changes += [{"cameras": truth.cameras[::-1]}, {"frames": [frame.copy for frame in FRAMES]}]
    assert len({make(truth, **change).fingerprint for change in changes}) == len(changes)
    assert make(truth).fingerprint == make(truth).fingerprint


def test_frames_are_read_when_asked_for_and_travel_with_a_loaded_item(truth, tmp_path):
    paths = [tmp_path / f"{index}.png" for index in range(4)]
    for path, frame in zip(paths, FRAMES, strict=True):
        Image.fromarray(frame).save(path)
    item = shortened(make(truth, frames=paths), "short", [0, 2, 3])
    Image.fromarray(FRAMES[0] + 9).save(paths[2])
    packed = pickle.dumps(item.loaded())
    shutil.rmtree(tmp_path)
    copy = pickle.loads(packed)
    assert [copy.truth[f"frame_{index}"][0, 0] for index in range(3)] == [0, 9, 3]
    assert copy.truth["rotations"] == pytest.approx(truth.rotations[[0, 2, 3]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: {"frames": FRAMES[:2]}, "2 frames"),
        (lambda t: {"frames": FRAMES[:3]}, "3 frames but 4 cameras"),
        (lambda t: {"frames": ["absent.png"] * 4}, "absent.png does not exist"),
        (lambda t: {"lines": t.lines[:5]}, "5 lines visible"),
        (lambda t: {"lines": t.lines[:, 0]}, "shape"),
        (lambda t: {"lines": t.lines[:, [0, 0]]}, "no length"),
        (lambda t: {"cameras": t.cameras * np.nan}, "NaN"),
        (lambda t: {"cameras": t.cameras * [1, 1, 0, 1]}, "singular"),
        (lambda t: {"cameras": [t.cameras[0] * [1, 1, 1, -1], *t.cameras[1:]]}, "behind camera 0"),
        (lambda t: {"segments": t.segments[:3]}, "4 frames and 8 lines"),
        (lambda t: {"segments": t.segments * np.array([1, 1, np.nan, np.nan])[:, None, None, None]}, "0 lines"),
    ],
)
def test_a_bad_sequence_is_named_with_what_it_lacks(truth, change, message):
    with pytest.raises(vt.InputError, match=message) as caught:
        make(truth, **change(truth))
    assert "mine" in str(caught.value)


@pytest.fixture
def tower(truth, tmp_path):
    """Each view lists its lines backwards, with two more columns as Model House has; view 0 misses line 0."""
    folder = tmp_path / "sets" / "tower"
    for part in ("images", "2D", "3D"):
        (folder / part).mkdir(parents=True)
    for view, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(folder / f"images/t.00{view}.pgm")
        np.savetxt(folder / f"3D/t.00{view}.P", truth.cameras[view])
        rows = truth.segments[view].reshape(-1, 4)[::-1]
        np.savetxt(folder / f"2D/t.00{view}.lines", rows, fmt="%.9f %.9f\t%.9f %.9f\t24.7\t1.3")
    np.savetxt(folder / "3D/t.l3d", truth.lines.reshape(-1, 6))
    (folder / "2D/t.nview-lines").write_text("*   7   7   7\n" + "".join(f"{7 - n}   " * 4 + "\n" for n in range(1, 8)))
    return folder


def assert_is_tower(dataset, truth):
    assert dataset.ids == ["tower"]
    truth.segments[0, 0] = np.nan
    assert dataset[0].truth["segments"] == pytest.approx(truth.segments, nan_ok=True)
    assert dataset[0].truth["rotations"] == pytest.approx(truth.rotations)
    assert dataset[0].truth["frame_3"][0, 0] == 3


def test_oxfords_layout_from_above_from_inside_and_from_an_archive(tower, truth, tmp_path, monkeypatch):
    monkeypatch.setenv("VISIONTEST_CACHE", str(tmp_path / "cache"))
    for root in (tower.parent, tower, shutil.make_archive(tmp_path / "packed", "zip", tower.parent)):
        assert_is_tower(vt.datasets.vgg_multiview(root), truth)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: f"Tower data\n{text}".encode("utf-16"),
        lambda text: "\n".join(";".join(row.split()).replace(".", ",") for row in text.splitlines()).encode(),
        lambda text: "\n".join(",".join(row.split()) for row in text.splitlines()).encode(),
    ],
)
def test_files_as_people_save_them(tower, truth, resave):
    for path in tower.glob("?D/*"):
        path.write_bytes(resave(path.read_text()))
    (tower / "images" / "._t.000.pgm").write_bytes(b"litter")
    assert_is_tower(vt.datasets.vgg_multiview(tower), truth)


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("3D/t.002.P", None, "4 images and 3 .P files; it lacks 't.002.P'"),
        ("images/t.001.pgm", None, "lacks 'the image t.001'"),
        ("3D/t.l3d", None, "0 l3d files"),
        ("3D/t.l3d", lambda text: text.split("\n", 1)[1], "7 lines in t.l3d but 8 rows"),
        ("3D/t.l3d", lambda text: text[:-60], "line 8: 4 values"),
        ("3D/t.000.P", lambda text: text.split("\n", 1)[1], "2 rows"),
        ("2D/t.nview-lines", lambda text: text.replace("*", "8"), "line 1: '8' is not a row of t.000.lines"),
        ("2D/t.nview-lines", lambda text: text.replace("*", ""), "line 1: 3 columns"),
    ],
)
def test_files_that_disagree_name_the_sequence(tower, name, edit, message):
    path = tower / name
    path.write_text(edit(path.read_text())) if edit else path.unlink()
    with pytest.raises(vt.InputError, match=message) as caught:
        vt.datasets.vgg_multiview(tower.parent)
    assert "'tower'" in str(caught.value)


def test_an_empty_folder_says_where_to_get_the_data(tmp_path):
    with pytest.raises(vt.MissingData, match=r"robots\.ox\.ac\.uk"):
        vt.datasets.vgg_multiview(tmp_path)
