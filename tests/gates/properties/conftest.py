import re
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import visiontest as vt
from visiontest.base.run import Recorder, current_run, use_run


@pytest.fixture(scope="session")
def planted():
    """The faulty and the correct algorithms that the benchmark tries on 20 seeds."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "planted_faults.py")))


@pytest.fixture
def disproof():
    """The message of a property that must fail. Its last line is run, and must fail with the same finding."""

    def run(gate, algorithm, dataset=None, *, raises=AssertionError, **options):
        with pytest.raises(raises) as first:
            gate(algorithm, dataset, **options)
        message = str(first.value)
        line = re.search(r"Reproduce with: (.*)", message)[1]
        names = {"vt": vt, "algorithm": algorithm, getattr(algorithm, "__name__", "_"): algorithm, "dataset": dataset}
        with pytest.raises(raises) as again:
            eval(line, names)
        assert str(again.value).splitlines()[1:3] == message.splitlines()[1:3]
        return message

    return run


@pytest.fixture
def outcomes():
    """The outcomes that are recorded during the test, with their pictures."""

    class Keeper(Recorder):
        wants_pictures = True

        def outcome(self, outcome):
            kept.append(outcome)

    kept = []
    with use_run(replace(current_run(), recorder=Keeper())):
        yield kept
