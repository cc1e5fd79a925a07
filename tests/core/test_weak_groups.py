import pickle

import numpy as np
import pytest
from scipy.stats import fisher_exact

import visiontest as vt

COUNT = 120
RATE = vt.Metric(better="higher", rate=True)


@pytest.fixture(scope="module")
def dataset():
    """Item i has the brightness 2 i. Its class, site, size and blur have nothing to do with that."""
    rng = np.random.default_rng(0)
    images = []
    for i in range(COUNT):
        block = 4 if i % 5 == 0 else 1
        texture = np.kron(
            rng.integers(0, 2, (16 // block, (48 if i % 7 == 0 else 16) // block)), np.ones((block, block))
        )
        images.append((2 * i + texture).astype(np.uint8))
    metadata = {"site": ["abc"[i % 3] for i in range(COUNT)], "speed": rng.permutation(COUNT).tolist()}
    return vt.datasets.from_arrays(images, labels=[f"c{i % 8}" for i in range(COUNT)], metadata=metadata)


def scored(dataset, values, metric=RATE):
    builder = vt.ResultBuilder("given", dataset, {"m": metric}, seed=0)
    builder.add_cell("m", dataset.ids, values, algorithm="mine")
    return builder.build()


@pytest.mark.parametrize(
    "draw",
    [lambda rng: rng.random(COUNT) < 0.7, lambda rng: rng.random(COUNT) < 0.95, lambda rng: -rng.pareto(1, COUNT)],
    ids=["right or wrong", "rare misses", "heavy tail"],
)
def test_random_scores_give_no_finding_in_95_percent_of_seeds(dataset, draw):
    results = (scored(dataset, draw(np.random.default_rng(seed)), vt.Metric(better="higher")) for seed in range(100))
    assert sum(bool(result.weakest("m")) for result in results) <= 5


@pytest.mark.parametrize(
    ("is_hit", "name"),
    [
        (lambda i, item: i < 30, "dark images (brightness ≤ 0.229)"),  # (2 × 29 + 0.5) / 255
        (lambda i, item: i >= 90, "bright images"),
        (lambda i, item: i % 5 == 0, "blurry images"),
        (lambda i, item: i % 7 == 0, "large images"),
        (lambda i, item: item.label == "c3", "class c3"),
        (lambda i, item: item.metadata["site"] == "b", "site b"),
        (lambda i, item: item.metadata["speed"] >= 90, "high speed (speed ≥ 90)"),
    ],
)
def test_a_planted_weakness_is_found(dataset, is_hit, name):
    chances = [0.2 if is_hit(i, item) else 0.9 for i, item in enumerate(dataset)]
    result = scored(dataset, np.random.default_rng(0).random(COUNT) < chances)
    assert result.weakest("m")[0].name.startswith(name)
    (table,) = result.views
    assert (table.title, table.rows[0][1].startswith(name)) == ("Weak groups", True)


def test_p_is_fishers_times_the_groups_tried():
    """SciPy's `fisher_exact` is the outside tool."""
    dataset = vt.datasets.from_arrays(ids=range(30), labels=["cat", "dog", "owl"] * 10)
    errors = [i % 3 == 0 and i < 24 for i in range(30)]
    (group,) = scored(dataset, errors, vt.Metric(better="lower")).weakest("m")
    assert (group.by, group.items[:2], group.score, group.others) == ("label", ("0", "3"), 0.8, 0)
    assert group.p == pytest.approx(3 * fisher_exact([[8, 2], [0, 20]], alternative="greater").pvalue)


def test_against_a_baseline_what_fell_counts_and_not_what_was_always_bad(dataset, tmp_path):
    always = np.array([item.label != "c3" for item in dataset])
    vt.save_baseline(scored(dataset, always), tmp_path / "b.json")
    now = scored(dataset, always & (np.arange(COUNT) >= 30))
    (group,) = now.weakest("m", baseline=vt.load_result(tmp_path / "b.json"))
    assert str(group) == "dark images (brightness ≤ 0.229): 0.87 → 0.00, in 30 items"
    with pytest.raises(AssertionError, match="Fell most in m: dark images"):
        vt.assert_no_regression(now, path=tmp_path / "b.json")
    assert scored(dataset, always).weakest("m", baseline=now) == []


def test_a_saved_result_keeps_its_findings_once(dataset, tmp_path):
    result = scored(dataset, np.arange(COUNT) >= 30)
    result.save(tmp_path / "r.json")
    assert [view.title for view in vt.load_result(tmp_path / "r.json").views] == ["Weak groups"]
    assert pickle.loads(pickle.dumps(result)).score("m") == 0.75


def test_what_cannot_be_judged_is_refused(dataset):
    with pytest.raises(vt.InputError, match="no better direction"):
        scored(dataset, np.ones(COUNT), vt.Metric(better=None)).weakest("m")
    with pytest.raises(vt.InputError, match="load_result"):
        scored(dataset, np.ones(COUNT)).weakest("m", baseline="b.json")
