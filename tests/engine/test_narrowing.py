"""Expected values are those of the full run."""

import sys
from pathlib import Path

import numpy as np
import pytest

import visiontest as vt
from visiontest.base.run import NotRun
from visiontest.base.settings import Settings, case_text

sys.path.insert(0, str(Path(__file__).parents[1] / "release"))
from scenarios import SCENARIOS

VALUE = {"value": vt.Metric(lambda output, case: output, better="higher")}
IMAGES = vt.datasets.from_arrays(
    np.random.default_rng(0).integers(0, 256, (20, 8, 8), np.uint8), labels=["rare"] + ["common"] * 19
)


def drawing(image):
    return image.mean() + np.random.random()  # noqa: NPY002


def global_noise(image, strength, *, rng):
    return image ^ np.random.randint(0, 4 * strength, image.shape, np.uint8)  # noqa: NPY002


def sweep(model=drawing, degradations=("jpeg", "gaussian_noise"), **settings):
    with vt.configure(**settings):
        return vt.evaluate.sweep(model, IMAGES, metrics=VALUE, degradations=list(degradations))


def assert_is_part_of(part, whole):
    assert part.provenance["options"] == whole.provenance["options"]
    for name, metric in part.metrics.items():
        for cell in () if metric.timing else part._cells[name]:
            (full,) = (own for own in whole._cells[name] if own.where == cell.where)
            for ours, theirs in zip(cell.rows.flat, full.ordered(cell.ids).rows.flat, strict=True):
                assert ours == pytest.approx(theirs, rel=1e-14), (name, cell.where)


def cautions(result):
    return " ".join(caution.text for caution in result._study.cautions)


BATCHED = vt.Algorithm(lambda images: list(map(drawing, images)), batch_size=6)


@pytest.mark.parametrize(("model", "degradation"), [(drawing, "jpeg"), (BATCHED, "jpeg"), (drawing, global_noise)])
@pytest.mark.parametrize(("settings", "count"), [({"sample": 7}, 7), ({"only": "item=3"}, 1), ({"sample": 99}, 20)])
def test_items_keep_their_values(model, degradation, settings, count):
    part = sweep(model, [degradation], **settings)
    assert len(part.ids) == count
    assert_is_part_of(part, sweep(model, [degradation]))
    assert cautions(part) == f"partial run: {count} of 20 items"


def test_a_sample_is_seeded_and_nested():
    assert set(sweep(sample=3).ids) < set(sweep(sample=8).ids) != set(sweep(sample=8, seed=1).ids)


@pytest.mark.parametrize("level", ["severity=4", f"strength={vt.degradations.jpeg.strength(4)}"])
def test_one_case_is_one_call_after_the_clean_one(level):
    calls = []
    part = sweep(lambda image: calls.append(1) or drawing(image), only=f"degradation=jpeg, {level}, item=3")
    assert len(calls) == 2
    assert part.score("value") == sweep().score("value", degradation="jpeg", severity=4, item="3")


def test_an_area_needs_its_whole_curve():
    assert "value_area" not in sweep(only="severity=1,severity=2").metrics
    assert_is_part_of(whole_curve := sweep(only="degradation=jpeg"), sweep())
    assert "value_area" in whole_curve.metrics


def test_what_was_left_out_is_told_from_a_mistake():
    part = sweep(only="degradation=jpeg,item=3")
    assert part.select(degradation=["jpeg", "gaussian_noise"]).axes()["degradation"] == ["jpeg"]
    for where in ({"degradation": "gaussian_noise"}, {"label": "rare"}):
        with pytest.raises(NotRun, match="The part that ran has no value"):
            part.select(**where).mean(over="severity").score("value")
    with pytest.raises(vt.InputError, match="Unknown degradation 'fog'"):
        part.select(degradation="fog")
    with pytest.raises(vt.InputError, match="Unknown metric 'valeu'"):
        sweep(sample=3).score("valeu")
    with pytest.raises(NotRun, match=r"Unknown degradation 'jpg'\. Did you mean 'jpeg'"):
        sweep(only="degradation=jpg")
    assert "not narrowed by 'degredation'" in cautions(sweep(only="degredation=jpeg"))


@pytest.mark.parametrize("item_id", ["a,b", 'say "hi"', "x=1", " padded ", "two\nlines"])
def test_any_id_can_be_named(item_id):
    assert Settings(only=case_text({"level": [1, 2], "item": item_id})).case == {"level": ["1", "2"], "item": [item_id]}


@pytest.mark.parametrize("settings", [{"sample": 0}, {"only": ""}, {"only": "jpeg"}])
def test_a_part_of_nothing_is_refused(settings):
    with pytest.raises(vt.InputError):
        Settings(**settings)


def test_a_worst_case_keeps_its_values():
    def search():
        return vt.evaluate.worst_case(drawing, IMAGES[:5], within={"brightness": (0, 0.4)}, metric=VALUE, budget=8)

    with vt.configure(sample=2):
        part = search()
    assert len(part.ids) == 2
    assert_is_part_of(part, search())


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_protocol_keeps_its_values_or_runs_whole(name):
    whole = SCENARIOS[name]()
    cell = next(iter(whole._cells.values()))[-1]
    for settings in ({"sample": 1}, {"only": case_text({**cell.where, "item": cell.ids[-1]})}):
        with vt.configure(**settings):
            part = SCENARIOS[name]()
        assert_is_part_of(part, whole)
        assert "partial run" in cautions(part)
        assert part.ids == whole.ids if "ran whole" in cautions(part) else len(part.ids) == 1
        assert whole.flags or not part.flags
        assert part.views


@pytest.mark.parametrize("options", [{"metrics": ["value", "valeu"]}, {"tolerance": {"value": 1, "valeu": 1}}])
def test_a_sample_refuses_a_misspelt_metric_beside_a_right_one(tmp_path, options):
    vt.save_baseline(sweep(), tmp_path / "b.json")
    part = sweep(sample=5)
    with vt.configure(sample=5), pytest.raises(vt.InputError, match="valeu"):
        vt.assert_no_regression(part, path=tmp_path / "b.json", **options)


def test_one_case_names_the_metrics_that_it_could_not_compare(tmp_path):
    vt.save_baseline(sweep(), tmp_path / "b.json")
    case = case_text({"degradation": "jpeg", "severity": 2})
    part = sweep(lambda image: -1.0, only=case)
    with vt.configure(only=case), pytest.raises(AssertionError, match="this part has no 'valeu'"):
        vt.assert_no_regression(part, path=tmp_path / "b.json", metrics=["value", "valeu"])
