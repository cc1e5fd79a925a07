import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist, pdist

import visiontest as vt
from visiontest.degradations import contour_of

Y, X = np.mgrid[:128, :128]
RADIUS = np.hypot(X - 60, Y - 66)
SQUARE_RIM = {(x, y) for x in range(21) for y in range(21) if 0 in (x, y) or 20 in (x, y)}
# Thinning takes the corners, as their neighbors touch without them.
THIN_SQUARE = SQUARE_RIM - {(0, 0), (0, 20), (20, 0), (20, 20)}
DIAGONAL = 20 * 2**0.5


def as_set(points):
    return set(map(tuple, points))


def apart(first, second):
    distances = cdist(first, second)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())


def test_every_class_gives_a_connected_thin_contour_of_the_diameter(silhouettes, pieces):
    for item in silhouettes.one_per_class():
        points = contour_of(item)
        assert pdist(points).max() == pytest.approx(76, abs=2.5), item
        assert pieces(points) == 1, item
        assert len(as_set(points)) == len(points)
        assert np.array_equal(points, np.rint(points))
        assert points.min(axis=0).tolist() == [0, 0]
        pixels = as_set(points)
        assert sum({(x + 1, y), (x, y + 1), (x + 1, y + 1)} <= pixels for x, y in pixels) <= 1, item


@pytest.mark.parametrize("radius", [5, 55])
@pytest.mark.parametrize("diameter", [20, 76, 150])
def test_a_disk_gives_a_circle_in_order(radius, diameter):
    points = contour_of(radius > RADIUS, diameter=diameter)
    assert np.abs(points - np.roll(points, 1, axis=0)).max() == 1
    radii = np.hypot(*(points - points.max(axis=0) / 2).T)
    assert np.abs(radii - diameter / 2).max() < 1 + diameter / (2 * radius)


def test_a_square_worked_case():
    assert as_set(contour_of([[0, 0], [1, 0], [1, 1], [0, 1]], diameter=DIAGONAL)) == THIN_SQUARE


def jpeg(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=70)
    return np.array(Image.open(file))


@pytest.mark.parametrize(
    "saved",
    [
        lambda image: 255 - image,
        lambda image: image > 0,
        lambda image: image // 255,
        lambda image: image / 255,
        lambda image: image.astype(np.uint16) * 257,
        lambda image: np.dstack([image, image // 2, 0 * image]),
        lambda image: np.dstack([0 * image] * 3 + [image]),
        lambda image: image[..., None],
        jpeg,
    ],
    ids=["inverted", "bool", "ones", "float", "16-bit", "color", "alpha", "one channel", "jpeg"],
)
def test_a_silhouette_reads_alike_however_it_was_saved(silhouettes, saved):
    item = silhouettes["dog-1"]
    assert np.array_equal(contour_of(saved(item.image)), contour_of(item))


def test_a_smoothed_silhouette_is_still_an_outline(silhouettes):
    image = ndimage.gaussian_filter(silhouettes["fish-1"].image, 1)
    assert np.array_equal(contour_of(image), contour_of(image, contour="outline"))


def test_a_shape_on_the_border_is_closed():
    points = contour_of(np.hypot(X, Y - 64) < 50)
    assert np.abs(points - np.roll(points, 1, axis=0)).max() == 1
    assert np.count_nonzero(points[:, 0] == 0) > 65


def test_stated_polarity_wins():
    disk = RADIUS < 30
    assert np.array_equal(contour_of(~disk, polarity="dark"), contour_of(disk))
    frame = contour_of(disk, polarity="dark", diameter=DIAGONAL)
    assert as_set(frame) == THIN_SQUARE


def test_holes_and_other_parts_are_kept_only_on_request(pieces):
    disk = RADIUS < 40
    busy = (disk & (RADIUS > 15)) | (np.hypot(X - 115, Y - 12) < 8)
    assert np.array_equal(contour_of(busy), contour_of(disk))
    assert pieces(contour_of(busy, contour="boundaries")) == 3


def test_without_a_diameter_the_contour_stays_in_place():
    points = contour_of(RADIUS < 40, diameter=None)
    assert np.abs(np.hypot(*(points - (60, 66)).T) - 40).max() < 1.5
    scattered = np.random.default_rng(0).random((50, 2))
    assert np.array_equal(contour_of(scattered, diameter=None), scattered)


def test_points_may_be_pixels_in_any_order_or_a_polygon(ring, pieces):
    half = contour_of(ring, diameter=38)
    assert apart(contour_of(np.random.default_rng(0).permutation(ring), diameter=38), half) == 0
    assert apart(contour_of(ring[::4] * 0.013 + 5, diameter=38), half) <= 1.5
    assert apart(contour_of(ring[:, None].astype(np.int32), diameter=38), half) == 0
    assert pieces(contour_of(ring, diameter=300)) == 1


def test_an_open_curve_stays_open():
    angles = np.linspace(0, np.pi, 40)
    arc = contour_of(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert np.abs(np.hypot(*(arc - (38, 0)).T) - 38).max() < 1


def test_gray_images_give_their_inner_edges_too():
    image = np.select([RADIUS < 20, RADIUS < 45], [0.9, 0.5], 0.1)
    radii = np.hypot(*(contour_of(image, diameter=None) - (60, 66)).T)
    inner, outer = np.abs(radii - 20) < 1.2, np.abs(radii - 45) < 1.2
    assert (inner | outer).all()
    # A thin digital circle has about 4√2 r pixels.
    assert [inner.sum(), outer.sum()] == pytest.approx([5.66 * 20, 5.66 * 45], rel=0.1)


def test_surround_suppression_removes_texture_and_keeps_the_outline():
    image = np.where(RADIUS < 50, 0.7 + 0.1 * np.sin(2 * np.pi * X / 4), 0)

    def counts(suppression):
        radii = np.hypot(*(contour_of(image, diameter=None, suppression=suppression) - (60, 66)).T)
        return np.count_nonzero(radii < 40), np.count_nonzero(np.abs(radii - 50) < 3)

    (texture, _), (texture_left, outline) = counts(0), counts(2)
    assert texture_left < texture / 10
    assert outline > 0.7 * 5.66 * 50


def test_a_photograph_gets_no_frame():
    image = 0.2 + 0.3 * (X + Y) / 254 + 0.4 * (RADIUS < 30)
    radii = np.hypot(*(contour_of(image, diameter=None) - (60, 66)).T)
    assert np.abs(radii - 30).max() < 1.5


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (vt.Item("empty", image=np.zeros((9, 9))), {}, "Item 'empty' gives no contour: its image is blank"),
        (vt.Item("bare"), {}, "has no truth 'points'"),
        ([[3, 3], [3, 3]], {}, "single point"),
        (np.random.default_rng(0).random((200, 2)), {}, "Put them in order, or pass diameter=None"),
        (np.zeros(7), {}, r"shape \(7,\)"),
        ([[1, 2], [3]], {}, "N×2"),
        (RADIUS < 9, {"diameter": 0}, "diameter=0"),
        (RADIUS < 9, {"contour": "outlines"}, "Did you mean 'outline'"),
        (RADIUS < 9, {"polarity": "white"}, "'light', 'dark'"),
        (RADIUS < 9, {"suppression": -1}, "not a weight"),
    ],
)
def test_bad_input_is_explained(source, options, words):
    with pytest.raises(vt.InputError, match=words):
        contour_of(source, **options)
