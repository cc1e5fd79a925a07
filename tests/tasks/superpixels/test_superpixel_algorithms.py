import itertools
import math
import sys

import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.sparse import csgraph
from skimage import measure, segmentation

import visiontest as vt
from visiontest.tasks.superpixels.algorithms.common import neighbor_pairs
from visiontest.tasks.superpixels.algorithms.entropy_rate_kernels import grow_forest
from visiontest.tasks.superpixels.algorithms.mean_shift_kernels import climb
from visiontest.tasks.superpixels.algorithms.normalized_cuts import best_cut
from visiontest.tasks.superpixels.algorithms.turbopixels_kernels import advance, measure_front
from visiontest.tasks.superpixels.metrics import boundary_agreement


@pytest.fixture(params=[n for n in dir(vt.algorithms) if ".superpixels." in getattr(vt.algorithms, n).__module__])
def algorithm(request):
    if request.param.startswith("opencv"):
        pytest.importorskip("cv2.ximgproc")
    made = getattr(vt.algorithms, request.param)()
    assert made.name == request.param
    return made


def test_each_follows_the_request_and_halves_the_grids_error(algorithm, mosaics):
    options = {"n_segments": 30, "metrics": "undersegmentation_error"}
    result = vt.evaluate.superpixel_quality({"it": algorithm, "grid": vt.algorithms.box()}, mosaics[:2], **options)
    error, grid_error = (result.score("undersegmentation_error", algorithm=name) for name in ("it", "grid"))
    assert not result.flags
    assert error == grid_error if algorithm.name == "box" else error < grid_error / 2


def test_each_reads_any_depth_alike_and_takes_gray_and_blank_images(algorithm, mosaics):
    image = mosaics[0].image[:40, :50]
    labels = algorithm(image, 12)
    for deep in (image / 255, image.astype(np.uint16) * 257):
        # Last bits may break a tie another way.
        assert boundary_agreement(algorithm(deep, 12), labels)["f_measure"] > 0.9
    for other in (image[..., 0], np.zeros((40, 50), np.uint8)):
        assert algorithm(other, 12).shape == (40, 50)


def test_each_range_reaches_its_function(algorithm):
    image = vt.datasets.photos()["astronaut"].image[:192:4, 100:356:4]
    for name, values in algorithm.parameters.items():
        low, high = (getattr(vt.algorithms, algorithm.name)(**{name: values.at(end)}) for end in (0, 1))
        assert name not in low.parameters
        assert not np.array_equal(low(image, 20), high(image, 20)), name


def test_wrappers_equal_scikit_image(mosaics):
    image = mosaics[0].image
    assert np.array_equal(vt.algorithms.slic(compactness=20)(image, 30), segmentation.slic(image, 30, 20))
    assert np.array_equal(vt.algorithms.felzenszwalb(scale=50)(image), segmentation.felzenszwalb(image, 50))


@pytest.mark.parametrize("name", ["entropy_rate", "normalized_cuts"])
@pytest.mark.parametrize(("shape", "count"), [((30, 40), 1), ((30, 40), 77), ((1, 9), 4), ((3, 3), 50), ((1, 1), 2)])
def test_exact_counts(mosaics, name, shape, count):
    labels = getattr(vt.algorithms, name)()(mosaics[0].image[: shape[0], : shape[1]], count)
    assert len(np.unique(labels)) == min(count, labels.size)
    if name == "entropy_rate":
        assert measure.label(labels + 1, connectivity=2).max() == min(count, labels.size)


def plain_entropy_rate(first, second, weights, nodes, trees, balance):
    """Liu et al.'s objective, evaluated whole for every candidate edge at every step."""
    degrees = np.bincount(first, weights, nodes) + np.bincount(second, weights, nodes)

    def parts(chosen):
        moves = np.zeros((nodes, nodes))
        moves[first[chosen], second[chosen]] = moves[second[chosen], first[chosen]] = weights[chosen]
        count, labels = csgraph.connected_components(sparse.csr_array(moves))
        steps = (moves + np.diag(degrees - moves.sum(axis=1))) / degrees[:, None]
        rate = -np.sum(degrees[:, None] * steps * np.log2(np.where(steps > 0, steps, 1)))
        shares = np.bincount(labels) / nodes
        return rate, -np.sum(shares * np.log2(shares)) - count, labels

    chosen, (_, start, labels) = [], parts([])
    weight = balance * max(parts([edge])[0] for edge in range(len(weights))) / (parts([0])[1] - start)
    for _ in range(nodes - trees):
        options = {edge: parts([*chosen, edge]) for edge in np.flatnonzero(labels[first] != labels[second])}
        chosen.append(max(options, key=lambda edge: options[edge][0] + weight * options[edge][1]))
        labels = options[chosen[-1]][2]
    return labels


@pytest.mark.parametrize(("seed", "balance"), [(0, 0.1), (1, 2.0), (2, 10.0)])
def test_lazy_greedy_equals_plain_greedy(seed, balance):
    first, second, _ = neighbor_pairs((4, 5), diagonal=True)
    weights = np.random.default_rng(seed).random(len(first))
    weights /= 2 * weights.sum()
    lazy, plain = (grow(first, second, weights, 20, 4, balance) for grow in (grow_forest, plain_entropy_rate))
    assert np.array_equal(lazy[:, None] == lazy, plain[:, None] == plain)


@pytest.mark.parametrize("shape", [(5, 8), (12, 20)], ids=["dense", "sparse"])
def test_the_cut_is_the_best_threshold_of_scipys_generalized_eigenvector(shape):
    first, second, _ = neighbor_pairs(shape, diagonal=True)
    weights = np.zeros((math.prod(shape),) * 2)
    weights[first, second] = weights[second, first] = np.random.default_rng(0).random(len(first)) ** 3
    degrees = weights.sum(axis=1)
    vector = linalg.eigh(np.diag(degrees) - weights, np.diag(degrees))[1][:, 1]

    def normalized_cut(side):
        return weights[side][:, ~side].sum() * (1 / degrees[side].sum() + 1 / degrees[~side].sum())

    cost, side = best_cut(sparse.csr_array(weights))
    assert cost == pytest.approx(normalized_cut(side))
    assert cost == pytest.approx(min(normalized_cut(vector > level) for level in np.sort(vector)[:-1]))


def test_normalized_cuts_work_on_the_shrunk_image(mosaics):
    labels = vt.algorithms.normalized_cuts(longest_side=20)(mosaics[0].image, 10)
    assert np.array_equal(labels, np.kron(labels[::4, ::4], np.ones((4, 4))))


def test_the_climb_equals_a_plain_weighted_mean_shift():
    rng = np.random.default_rng(0)
    colors, votes = rng.uniform(0, 2, (7, 8, 3)), rng.uniform(0.1, 1, (7, 8))
    points = np.concatenate([np.moveaxis(np.indices((7, 8)), 0, -1), colors], axis=-1)
    modes = climb(colors, votes, 3)
    for y, x in itertools.product(range(7), range(8)):
        point = points[y, x]
        for _ in range(20):
            away = (points - point) ** 2
            inside = (away[..., :2].sum(axis=-1) <= 9) & (away[..., 2:].sum(axis=-1) <= 1)
            step = np.average(points[inside], axis=0, weights=votes[inside]) - point
            point = point + step
            if np.linalg.norm(step / [3, 3, 1, 1, 1]) < 0.05:
                break
        assert modes[y, x] == pytest.approx(point[2:])


def test_mean_shift_keeps_its_least_size_and_ignores_shifts(mosaics):
    algorithm = vt.algorithms.mean_shift(min_size=40)
    assert np.bincount(algorithm(mosaics[0].image).ravel()).min() >= 40
    assert vt.evaluate.superpixel_stability(algorithm, mosaics[:1], degradations={"shift": 7}).score("f_measure") == 1


@pytest.mark.parametrize("count", [1, 5000])
def test_seeds_refuses_counts_that_opencv_cannot_survive(mosaics, count):
    pytest.importorskip("cv2.ximgproc")
    with pytest.raises(ValueError, match="Ask for another count"):
        vt.algorithms.opencv_seeds()(mosaics[0].image, count)


@pytest.mark.parametrize("count", [25, 250, 2500])
def test_seeds_makes_up_for_opencvs_rounding(count):
    pytest.importorskip("cv2.ximgproc")
    labels = vt.algorithms.opencv_seeds()(np.zeros((321, 481), np.uint8), count)
    assert len(np.unique(labels)) == pytest.approx(count, rel=0.25)


def test_without_opencv_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(ImportError, match=r"opencv_slic needs OpenCV.*visiontest\[opencv\]"):
        vt.algorithms.opencv_slic()


def test_each_names_a_misspelt_keyword(algorithm, mosaics):
    with pytest.raises(vt.InputError, match=f"keyword of {algorithm.name} 'n_segmnts'. Did you mean 'n_segments'"):
        algorithm(mosaics[0].image, n_segmnts=12)
    with pytest.raises(vt.AlgorithmError, match="'sigmma'"):
        vt.evaluate.superpixel_quality(algorithm.bind(sigmma=1), mosaics[:1], n_segments=12)
    with pytest.raises(TypeError, match="'sigmma'"):
        getattr(vt.algorithms, algorithm.name)(sigmma=1)


def test_each_refuses_what_is_no_number(algorithm, mosaics):
    for keyword, value in itertools.product(algorithm.parameters, ["3", math.nan, vt.Range(1, 2)]):
        with pytest.raises(vt.InputError, match=f"{algorithm.name} cannot use {keyword}="):
            getattr(vt.algorithms, algorithm.name)(**{keyword: value})
        with pytest.raises(vt.InputError, match=f"{algorithm.name} cannot use {keyword}="):
            algorithm(mosaics[0].image, 12, **{keyword: value})


@pytest.mark.parametrize(
    ("name", "keyword"),
    [("mean_shift", "color_radius"), ("entropy_rate", "sigma"), ("slic", "compactness"), ("box", "n_segments")],
)
def test_a_zero_that_would_be_divided_by_is_refused(mosaics, name, keyword):
    with pytest.raises(vt.InputError, match=f"{keyword}=0. Give a number above 0"):
        getattr(vt.algorithms, name)()(mosaics[0].image, **{keyword: 0})


def test_values_beyond_the_ranges_and_other_spellings_still_work(mosaics):
    image = mosaics[0].image
    wide = vt.algorithms.slic(compactness=np.float32(1000))(image=image, n_segments=30)
    assert np.array_equal(wide, segmentation.slic(image, 30, 1000))
    assert np.array_equal(vt.algorithms.slic()(image, 30, slic_zero=True), vt.algorithms.slic_zero()(image, 30))
    assert np.array_equal(vt.algorithms.watershed(sigma=(2, 2))(image), vt.algorithms.watershed(sigma=2)(image))
    assert np.array_equal(vt.algorithms.felzenszwalb()(image, None), vt.algorithms.felzenszwalb()(image))


@pytest.mark.parametrize("name", ["turbopixels", "vlfeat_slic"])
@pytest.mark.parametrize(("shape", "count"), [((30, 40), 1), ((1, 9), 4), ((2, 2), 2), ((3, 3), 50), ((1, 1), 2)])
def test_tiny_images_and_extreme_counts(mosaics, name, shape, count):
    labels = getattr(vt.algorithms, name)()(mosaics[0].image[: shape[0], : shape[1]], count)
    assert labels.shape == shape
    assert len(np.unique(labels)) <= count + 1


def test_turbopixels_are_connected_and_tile_a_flat_image_as_voronoi_cells(mosaics):
    turbopixels = vt.algorithms.turbopixels()
    assert measure.label(turbopixels(mosaics[0].image, 30), connectivity=1).max() == 30
    flat = np.zeros((63, 84), np.uint8)
    assert boundary_agreement(turbopixels(flat, 12), vt.algorithms.box()(flat, 12), tolerance=1)["f_measure"] > 0.99


def test_the_front_moves_at_the_affinity_less_its_curvature():
    """A circle in a uniform field follows dr/dt = affinity × (1 − smoothness / r)."""
    level = np.hypot(*(np.indices((61, 61)) - 30)) - 4.2
    owners, fields, radius = np.ones((61, 61), np.int32), np.tile([0.8, 0.0, 0.0], (59, 59, 1)), 4.2
    for _ in range(10):
        advance(level, *measure_front(level, owners, fields), 0.9, True, 4)
    for _ in range(2000):
        radius += 0.01 * 0.8 * (1 - 0.9 / radius)
    assert math.sqrt(np.count_nonzero(level < 0) / math.pi) == pytest.approx(radius, rel=0.04)
