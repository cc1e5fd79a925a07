"""`help()` is enough to use each public name, and its examples are true."""

import doctest
import inspect
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import visiontest as vt
from visiontest.base.run import Run, use_run

API = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "make_api.py"))
NAMES = dict(API["public_names"]())
MEMBERS = {f"{name}.{member}": value for name, thing in NAMES.items() for member, value in API["members"](thing)}
EVERYTHING = NAMES | MEMBERS


def section(thing, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-+\n|\Z)", inspect.getdoc(thing) or "", re.M | re.S)
    return found[1] if found else ""


@pytest.mark.parametrize("name", EVERYTHING)
def test_parameters_and_returns_are_described(name):
    thing = EVERYTHING[name]
    assert API["summary"](thing)
    if not callable(thing) or not API["signature"](thing):
        return
    signature = inspect.signature(thing)
    entries = re.findall(r"^(\S.*?)(?: : .*)?\n    \S", section(thing, "Parameters"), re.M)
    described = {word.lstrip("*") for entry in entries for word in entry.split(", ")}
    assert described == {word for word in signature.parameters if word != "self" and word[0] != "_"}
    if not inspect.isclass(thing) and signature.return_annotation not in (None, "None"):
        assert section(thing, "Returns")


@pytest.mark.parametrize("name", [name for name, thing in EVERYTHING.items() if ">>>" in (inspect.getdoc(thing) or "")])
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(EVERYTHING[name]), {"vt": vt, "np": np}, name, None, 0)
    with use_run(Run()):  # as in a script, without the plugin
        outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(example)
    assert (outcome.failed, outcome.attempted > 0) == (0, True)
