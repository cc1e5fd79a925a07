"""The sentence that leads a failure, and the items that it shows."""

import base64
import html
import io
import shutil

import numpy as np
import pytest
import small_classifier
from PIL import Image

import visiontest as vt
from visiontest.base.run import Recorder, Run, use_run
from visiontest.core.wording import condition_words, side_by_side


class Keeper(Recorder):
    wants_pictures = True

    def outcome(self, outcome):
        self.last = outcome


def failure(gate, *arguments, **options):
    with use_run(Run(recorder=(keeper := Keeper()))), pytest.raises(AssertionError):
        gate(*arguments, **options)
    return keeper.last


def clean_accuracy(fault):
    """By a plain loop, without the engine."""
    classify = small_classifier.classifier(fault)
    return np.mean([classify(item.image) == item.label for item in small_classifier.tiles()])


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    vt.save_baseline(small_classifier.run(), path := tmp_path_factory.mktemp("baselines") / "b.json")
    return path


@pytest.mark.parametrize("fault", ["swapped channels", "lost normalization", "int8"])
def test_a_fall_on_clean_images_leads_even_where_another_is_larger(baseline, fault):
    outcome = failure(vt.assert_no_regression, small_classifier.run(fault), path=baseline)
    lead, *lines = outcome.message().splitlines()
    assert lead == f"Clean images got worse: 1.00 → {clean_accuracy(fault):.2f} in recognition rate."
    assert next(line for line in lines if line.endswith(" worse")).startswith("  clean: recognition_rate 1 → ")
    assert "severity=" not in outcome.message()
    assert [row.caption.endswith("(clean)") for row in outcome.evidence] == [True] * 6


def test_another_resize_spares_clean_images(baseline):
    result = small_classifier.run("another resize")
    outcome = failure(vt.assert_no_regression, result, path=baseline)
    noisy = result.score("recognition_rate", degradation="gaussian_noise", severity=4)
    assert clean_accuracy("another resize") == 1
    assert outcome.message().startswith(
        f"Clean images are unchanged; Gaussian noise got worse: 1.00 → {noisy:.2f} in recognition rate, "
        "at Gaussian noise σ 0.18.\n"
    )
    clean, degraded = outcome.evidence[0].pictures
    label = clean.caption.removeprefix("clean: ")
    assert (clean.verdict, degraded.verdict, degraded.caption.endswith(f", should be {label}")) == (
        "right",
        "wrong",
        True,
    )


@pytest.mark.slow
def test_console_markdown_and_page_lead_alike(project, xdist):
    shutil.copy(small_classifier.__file__, project.path)
    vt.save_baseline(small_classifier.run(), project.path / "b.json")
    project.makepyfile("""
        import small_classifier, visiontest as vt
        def test_model(): vt.assert_no_regression(small_classifier.run("swapped channels"), path="b.json")
    """)
    run = project.runpytest_subprocess("--html=r.html", "--vision-summary=s.md", *xdist)
    lead = "Clean images got worse: 1.00 → 0.50 in recognition rate."
    run.stdout.fnmatch_lines([f"E * AssertionError: {lead}", f"failed * test_model  {lead}"])
    assert f"| **{lead}**<br>" in (project.path / "s.md").read_text("utf-8")
    assert f'<td><p class="vt-lead">{lead}</p>' in html.unescape((project.path / "r.html").read_text("utf-8"))


def made(clean, foggy, algorithms=("mine",), metrics=("score",)):
    """The last algorithm has these values; the others are perfect."""
    dataset = vt.datasets.from_arrays(ids=range(len(clean)))
    builder = vt.ResultBuilder("made", dataset, dict.fromkeys(metrics, vt.Metric(better="higher")), seed=0)
    builder.mark_clean(degradation="fog", severity=0)
    for name in algorithms:
        for severity, values in enumerate([clean, foggy]):
            for metric in metrics:
                own = values if name == algorithms[-1] else np.ones(len(values))
                builder.add_cell(metric, dataset.ids, own, algorithm=name, degradation="fog", severity=severity)
    return builder.build()


FOG = "fog got worse: 0.60 → 0.20 in score, at fog, severity 1."


@pytest.mark.parametrize(
    ("clean", "options", "lead"),
    [
        (0.9, {}, f"Clean images improved (0.80 → 0.90 in score); {FOG}"),
        (0.796, {}, f"Clean images got worse by an allowed amount (0.800 → 0.796 in score); {FOG}"),
        (0.5, {"algorithms": ("other", "mine")}, "mine: clean images got worse: 0.80 → 0.50 in score."),
    ],
)
def test_what_is_said_of_clean_images_is_true(tmp_path, clean, options, lead):
    vt.save_baseline(made([0.8], [0.6], **options), tmp_path / "b.json")
    outcome = failure(vt.assert_no_regression, made([clean], [0.2], **options), path=tmp_path / "b.json", tolerance=0.1)
    assert outcome.explanation.lead == lead
    assert ("(clean" in outcome.evidence[0].caption) == (clean == 0.5)


def test_a_limit_speaks_of_clean_images_only_where_it_checked_them():
    result, missed = made([0.8], [0.2]), "missed the limit: 0.20 against 0.50 in score, at fog, severity 1."
    assert failure(vt.assert_at_least, result, "score", 0.5).explanation.lead == f"Clean images pass; fog {missed}"
    assert failure(vt.assert_at_least, result.select(severity=1), "score", 0.5).explanation.lead == f"Fog {missed}"


def test_a_worst_case_leads_with_its_clean_score(tmp_path):
    def search(fault):
        model, tiles = {"mine": small_classifier.classifier(fault)}, small_classifier.tiles(8)
        return vt.evaluate.worst_case(model, tiles, within={"gaussian_noise": (0, 0.01)}, budget=8)

    vt.save_baseline(search(None), tmp_path / "b.json")
    outcome = failure(vt.assert_no_regression, search("swapped channels"), path=tmp_path / "b.json")
    assert outcome.explanation.lead.startswith("Clean images got worse: 1.00 → ")
    assert outcome.explanation.lead.endswith(" in recognition rate.")
    assert " for mine" in outcome.explanation.plain(outcome.summary)


def test_many_metrics_do_not_crowd_out_the_conditions(tmp_path):
    metrics = [f"m{number}" for number in range(20)]
    vt.save_baseline(made([0.8], [0.6], metrics=metrics), tmp_path / "b.json")
    outcome = failure(vt.assert_no_regression, made([0.7], [0.2], metrics=metrics), path=tmp_path / "b.json")
    assert outcome.message().splitlines()[2:4] == [
        "  clean: m0 0.8 → 0.7, 0.1 worse (and 19 more metrics)",
        "  fog, severity 1: m0 0.6 → 0.2, 0.4 worse (and 19 more metrics)",
    ]


def test_items_that_were_wrong_anyway_are_not_what_is_pictured():
    result = made([0] * 10 + [1] * 10, [0] * 12 + [1] * 8)
    outcome = failure(vt.assert_at_least, result.select(severity=1), "score", 0.45)
    gallery = vt.views.worst_gallery(result, "score", count=2)
    for rows in (outcome.evidence[:2], gallery.rows):
        assert [row.caption for row in rows] == [f"{i}: score 0 (fog, severity 1)" for i in (10, 11)]
    assert gallery.caption == "Not pictured: 18 more items."


@pytest.mark.parametrize(("degradation", "most_error"), [("jpeg", 0), ("gaussian_noise", 4)])
def test_evidence_keeps_the_damage(degradation, most_error):
    """Against the input that the rebuild line gives, in gray levels. The noise itself is 46 strong."""
    photo = vt.datasets.photos()["chelsea"].image
    dataset = vt.datasets.from_arrays([photo, photo[::-1]], labels=["up", "down"])

    def classify(image):
        return "up" if np.array_equal(image, photo) else "down"

    result = vt.evaluate.image_recognition(classify, dataset, degradations=degradation, severities=[0, 4])
    (row,) = failure(vt.assert_recognition_rate, result, 1).evidence
    shown = np.asarray(Image.open(io.BytesIO(base64.b64decode(row.pictures[1].large))), float)
    assert np.abs(shown - eval(row.rebuild, {"vt": vt, "dataset": dataset})).mean() <= most_error
    assert not result.views[-1].rows[0].pictures[1].large


def test_conditions_in_words():
    names = ["jpeg", "rotation", "gaussian_blur", "bit_depth", "fog"]
    result = small_classifier.run(degradations=names, severities=[0, 4])
    cells = result._once(result.cells("recognition_rate"))
    assert [condition_words(result._study, cell.where, name_algorithm=False) for cell in cells] == [
        *("clean", "JPEG quality 10", "rotation 28 degrees", "Gaussian blur σ 4 pixels"),
        *("bit depth 2 bits kept", "fog 1.4"),
    ]
    assert result.provenance["degradations"] == names
    assert side_by_side(0.5, float("inf")) == ("0.50", "inf")


def test_a_confusion_matrix_hides_no_answer():
    labels = [f"c{number}" for number in range(50)]
    dataset = vt.datasets.from_arrays([np.full((4, 4), number, np.uint8) for number in range(50)], labels=labels)
    result = vt.evaluate.image_recognition(lambda image: labels[(image[0, 0] + 25) % 50], dataset, severities=0)
    (matrix,) = [view for view in result.views if getattr(view, "title", "").startswith("Confusion")]
    assert (matrix.columns[-1], np.sum(matrix.values, axis=1).tolist()) == ("(15 more)", [1] * 30)
