import pytest

import visiontest as vt

HEAD = """
import numpy as np
from scipy.spatial.distance import pdist
import visiontest as vt

def width(points):
    return np.ptp(points[:, 0])

def diameter(points):
    return pdist(points).max()
"""


def names(*arguments, **options):
    (parametrize,) = (m for m in vt.checks(*arguments, **options)(print).pytestmark if m.name == "parametrize")
    return [case.id for case in parametrize.args[1]]


def test_the_checks_suit_the_kind():
    motions, purity = (
        ["len-translation", "len-rotation", "len-reflection"],
        ["len-deterministic", "len-input_unchanged"],
    )
    assert names(len) == [*motions, "len-order", *purity]
    assert names(len, kind="edges") == names(len, kind="classifier", input="images") == [*motions, *purity]
    assert names(len, include=["scale", "subset"], exclude="order") == [*motions, "len-scale", "len-subset", *purity]


@pytest.mark.parametrize("workers", [(), pytest.param(("-n", "2"), marks=pytest.mark.slow)], ids=["serial", "xdist"])
def test_named_tests_pass_fail_and_are_drawn(pytester, workers):
    pytester.makepyfile(
        HEAD
        + """
@vt.checks({"<b>round": diameter, "wide": width}, kind="descriptor", max_examples=15, include=["scale"],
           expected_failures={"scale": "it is a length", "<b>round": {"order": "none at all"}})
def test_it(check):
    check()
"""
    )
    run = pytester.runpytest_subprocess(
        "-rfx", "-m", "vision", "--html=r.html", "--self-contained-html", "--hypothesis-seed=7", *workers
    )
    run.assert_outcomes(passed=10, failed=2, xfailed=2)
    output = run.stdout.str()
    assert "wide is unchanged by rotation: Disproved by rotation by 90°." in output
    assert "[XPASS(strict)] none at all" in output
    assert "[wide-scale] - it is a length" in output
    assert "seed=7" in output
    page = (pytester.path / "r.html").read_text(encoding="utf-8")
    assert "φ(a): after rotation by 90°" in page
    assert "&lt;b&gt;round is unchanged" in page


@pytest.mark.slow
def test_fixtures_methods_crashes_and_forgotten_calls(pytester):
    pytester.makepyfile(
        HEAD
        + """
others = ["translation", "reflection", "order", "deterministic", "input_unchanged"]
only_rotation = dict(kind="descriptor", exclude=others)

class TestInAClass:
    @vt.checks(width, **only_rotation)
    def test_with_a_fixture(self, check, silhouettes):
        check(silhouettes, max_examples=10)

@vt.checks(lambda points: 1 / 0, expected_failures={"rotation": "known"}, **only_rotation)
def test_crash(check):
    check()

@vt.checks(diameter, **only_rotation)
def test_forgotten(check):
    pass

@vt.checks(lambda image: image > 127, kind="mask", include=["scale"], scale=(0.8, 1.2), max_examples=3)
def test_mask(check):
    check()
"""
    )
    run = pytester.runpytest_subprocess("--vision-seed=5")
    run.assert_outcomes(failed=3, passed=6)
    run.stdout.fnmatch_lines(["*a = item 'hammer-1'", "*seed=5*", "*ZeroDivisionError*", "*never ran its check*"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kind": "edge"}, "Did you mean 'edges'"),
        ({"expected_failures": {"rotations": "why"}}, "Did you mean 'rotation'"),
        ({"expected_failures": {"subset": "why"}}, "Unknown check 'subset'"),
        ({"expected_failures": {"rotation": ""}}, "Say why it fails"),
        ({"expected_failures": ["rotation"]}, "has no reasons"),
        ({"expected_failures": {"lem": {"rotation": "why"}}}, "Unknown algorithm 'lem'"),
        ({"tolerence": 1}, "Did you mean 'tolerance'"),
        ({"scale": (1, 2)}, r"include=\['scale'\]"),
        ({"kind": "mask", "include": ["subset"]}, "Unknown check 'subset'"),
        ({"kind": "mask", "input": "points"}, "Leave input out"),
        (
            {"kind": "map", "exclude": ["translation", "rotation", "reflection", "deterministic", "input_unchanged"]},
            "Keep",
        ),
    ],
)
def test_mistakes_fail_at_collection(options, words):
    with pytest.raises(vt.InputError, match=words):
        vt.checks(len, **options)
