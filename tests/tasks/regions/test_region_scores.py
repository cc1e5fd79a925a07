"""Expected values are worked by hand, or come from a plain reading of the definitions, pair by pair."""

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt


def entropy(*maps):
    shares = np.unique(np.reshape(maps, (len(maps), -1)), axis=1, return_counts=True)[1] / maps[0].size
    return -np.sum(shares * np.log2(shares))


def rand_index(first, second):
    together = [own.ravel()[:, None] == own.ravel() for own in (first, second)]
    return np.mean(np.equal(*together)[np.triu_indices(first.size, 1)])


def plain_scores(outputs, truths):
    """From each image's list of label maps."""
    covered, best, pri, vi = [], 0, [], []
    for levels, people in zip(outputs, truths, strict=True):
        regions = [person == label for person in people for label in np.unique(person)]
        parts = [[level == label for label in np.unique(level)] for level in levels]
        table = [[r.sum() * max((r & p).sum() / (r | p).sum() for p in own) for r in regions] for own in parts]
        covered.append(np.sum(table, axis=1))
        best += np.max(table, axis=0).sum()
        pri.append([np.mean([rand_index(own, p) for p in people]) for own in levels])
        vi.append([np.mean([2 * entropy(own, p) - entropy(own) - entropy(p) for p in people]) for own in levels])
    area = sum(map(np.size, truths))
    return {
        "covering_ods": np.sum(covered, axis=0).max() / area,
        "covering_ois": np.max(covered, axis=1).sum() / area,
        "covering_best": best / area,
        "pri_ods": np.mean(pri, axis=0).max(),
        "pri_ois": np.max(pri, axis=1).mean(),
        "vi_ods": np.mean(vi, axis=0).min(),
        "vi_ois": np.min(vi, axis=1).mean(),
    }


def scores_of(result):
    return {name: result.score(name) for name in result.metrics if name != "seconds"}


def blocks(rng, shape, count):
    return rng.integers(count, size=shape).repeat(2, axis=0).repeat(2, axis=1)


def people(rng):
    """Three images of different sizes, with one to three annotators."""
    return [[blocks(rng, (3, 3 + n), 3) for _ in range(n + 1)] for n in range(3)]


def test_a_worked_case(scored):
    """The IoUs are 2/3 and 1/2. Half of the pairs agree. The joint entropy is 1.5 bits, and the truth's 1."""
    result = scored([[[0, 0, 0, 7]]], [[np.array([[1, 1, 2, 2]])]])
    vi = 2 * 1.5 - 1 - (2 - 0.75 * np.log2(3))
    assert list(scores_of(result).values()) == pytest.approx([7 / 12] * 3 + [0.5] * 2 + [vi] * 2)


def test_the_truth_under_other_labels_is_perfect(scored):
    truth = blocks(np.random.default_rng(0), (5, 6), 4)
    assert list(scores_of(scored([10**12 - truth * 10**11], [[truth]])).values()) == [1] * 5 + [0] * 2


@pytest.mark.parametrize("seed", range(3))
def test_lists_of_label_maps(seed, scored):
    rng = np.random.default_rng(seed)
    truths = people(rng)
    outputs = [[np.where(rng.random(own[0].shape) < 0.3, -1, own[-1] % n) for n in (2, 3, 1)] for own in truths]
    assert scores_of(scored(outputs, truths)) == pytest.approx(plain_scores(outputs, truths), abs=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_hierarchies_equal_their_levels_labelled_one_by_one(seed, scored):
    """The contours are random, so they leak, end nowhere, and lie exactly on thresholds."""
    rng = np.random.default_rng(seed)
    truths, maps = people(rng), []
    for own in truths:
        maps.append(np.ceil(rng.random(np.multiply(own[0].shape, 2) + 1) ** (0.1 + seed / 20) * 40 - 1) / 40)
        maps[-1][1::2, 1::2] = 0
    cut = [[ndimage.label(own <= t / 20, np.ones((3, 3)))[0][1::2, 1::2] for t in range(1, 20)] for own in maps]
    result = scored(maps, truths, thresholds=19)
    assert scores_of(result) == pytest.approx(plain_scores(cut, truths), abs=1e-12)
    regions = np.mean([[len(np.unique(level)) for level in own] for own in cut], axis=0)
    assert result.details["levels"][0]["regions"] == pytest.approx(regions)
    assert len(set(regions)) > 4


def test_a_contour_of_exactly_the_threshold_is_removed_and_the_first_level_wins(scored, ucm2):
    truth = np.array([[0, 0, 1, 1]] * 2)
    contours = np.maximum(ucm2(truth, 0.8), ucm2(np.array([[0, 1, 1, 1]] * 2), 0.4))
    (entry,) = scored([contours], [[truth]], thresholds=4).details["levels"]
    assert (entry["levels"], entry["regions"]) == ([0.2, 0.4, 0.6, 0.8], [3, 2, 2, 1])
    assert entry["best"] == {"covering": 0.4, "pri": 0.4, "vi": 0.4}


def test_the_controls_equal_their_label_maps(scored):
    truths = [[np.random.default_rng(0).integers(3, size=(5, 7)).repeat(10, axis=0).repeat(9, axis=1)] * 2]
    rows, columns = np.indices(truths[0][0].shape)
    grids = [rows * n // 50 * n + columns * n // 63 for n in (2, 3, 4, 6, 8, 12, 16, 24, 48)]
    for name, output in {"blank": 0 * rows, "grid": grids, "pixels": rows * 63 + columns}.items():
        result = scored([output], truths)
        for metric, (cell,) in result._study.controls[name].items():
            assert cell.score == pytest.approx(result.score(metric), abs=1e-12)


def test_the_truth_moves_with_the_image_and_the_fill_is_left_out(cells):
    result = vt.evaluate.region_quality(cells.segment, cells.dataset, degradations={"rotation": [0, 90]}, repeats=2)
    assert result.curve("covering_ods", over="strength") == {0: 1, 90: 1}
    assert result.score("vi_ods_area") == 0


def test_ignored_pixels_are_left_out():
    truth = {"segmentations": [[[1, 1, 2, 2]]], "ignored_pixels": [[[0, 0, 1, 0]]]}
    dataset = vt.datasets.from_arrays([np.uint8([[0, 0, 0, 200]])], truth=truth)
    assert vt.evaluate.region_quality(np.asarray, dataset, severities=0).score("covering_ods") == 1


def test_a_frame_with_nothing_to_score_is_flagged():
    truth = {"segmentations": [[[1, 1, 2, 2]]], "ignored_pixels": [[[1, 1, 1, 1]]]}
    dataset = vt.datasets.from_arrays([np.uint8([[0, 0, 0, 200]])], truth=truth)
    with pytest.raises(AssertionError, match="nothing was scored"):
        vt.assert_at_most(vt.evaluate.region_quality(np.asarray, dataset, severities=0), "vi_ois", 99)


def test_repeats_share_one_level(cells):
    """So ODS is the best of the levels' own scores, each over all repeats."""

    def measure(*widths):
        levels = {"degradations": {"gaussian_noise": [0.06]}, "repeats": 3}
        return vt.evaluate.region_quality(lambda image: [image // w for w in widths], cells.dataset[:4], **levels)

    for metric, best in ("covering_ods", max), ("pri_ods", max), ("vi_ods", min):
        assert measure(100, 50).score(metric) == pytest.approx(best(measure(w).score(metric) for w in (100, 50)))


def test_a_failed_call_scores_the_worst_at_every_level(cells):
    def fragile(image):
        assert not np.array_equal(image, cells.dataset[0].image)
        return [0 * image, cells.segment(image)]

    result = vt.evaluate.region_quality(vt.Algorithm(fragile, on_error="count"), cells.dataset[:4], severities=0)
    assert list(scores_of(result).values()) == pytest.approx([0.75] * 5 + [np.log2(24 * 32) / 4] * 2)
    assert result.details["levels"][0]["best"]["covering"] == 2
    assert [flag.metrics for flag in result.flags] == [("seconds",)]
    assert result.views[-1].rows[0].pictures[0].caption == "clean: the call failed"


def test_the_searches_know_its_metrics(cells):
    part, options = cells.dataset[:3], {"metric": "covering_ods"}
    broken = vt.evaluate.breaking_point(cells.segment, part, limit=0.9, up_to={"gaussian_noise": 0.2}, **options)
    # Cells lie 25 grays from another label, which is 0.1 of the range.
    assert 0.02 < broken.score("breaking_point") < 0.1
    worst = vt.evaluate.worst_case(cells.segment, part, within={"gaussian_noise": (0, 0.2)}, budget=8, **options)
    assert worst.score("covering_ods") < 0.6
