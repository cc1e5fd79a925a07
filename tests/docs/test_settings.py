from pathlib import Path


def test_no_skips_fails_a_skipped_test_and_a_skipped_file(pytester, monkeypatch):
    monkeypatch.delenv("VISIONTEST_DATA", raising=False)
    pytester.makeconftest((Path(__file__).parents[2] / "conftest.py").read_text("utf-8"))
    pytester.makepyfile(
        test_data="def test_data(reference_data): reference_data('gpb')\ndef test_plain(): pass",
        test_tool="import pytest\npytest.importorskip('absent')",
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1, skipped=2)
    run = pytester.runpytest_subprocess("--no-skips", "--continue-on-collection-errors")
    run.assert_outcomes(passed=1, failed=1, errors=1)
