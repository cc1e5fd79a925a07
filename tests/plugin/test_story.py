"""The example repository through a pull request's life, against its committed baseline."""

import re
import shutil

import visiontest as vt


def test_green_then_red_with_the_items_named_then_green(pytester, request):
    shutil.copytree(request.config.rootpath / "examples" / "shape_library", pytester.path, dirs_exist_ok=True)
    source = pytester.path / "radial.py"
    sound = source.read_text()
    pytester.runpytest_subprocess().assert_outcomes(passed=2)

    source.write_text(sound.replace("points.mean(axis=0)", "np.median(points, axis=0)"))
    run = pytester.runpytest_subprocess("--vision-summary=summary.md")
    run.assert_outcomes(passed=1, failed=1)
    summary = (pytester.path / "summary.md").read_text("utf-8").replace("\\_", "_")
    items, _, command = summary.partition("Newly broken")[2].partition("Rerun with:\n\n    ")
    assert f"Rerun with: {command.splitlines()[0]}\n" in run.stdout.str()
    named = re.findall(r"'([^']+)'", items)
    assert named
    assert set(named) <= set(vt.datasets.silhouettes().one_per_class().ids)

    # The line that the failure prints gives the query that was missed.
    rebuilt = eval(re.search("Rebuild the first input with: (.*)", run.stdout.str())[1])
    assert rebuilt.shape[1:] == (2,)

    source.write_text(sound)
    pytester.runpytest_subprocess().assert_outcomes(passed=2)
