"""A user's function is known by its syntax tree, its helpers and its constants."""

import itertools
import json
import runpy
import sys

import pytest

from visiontest.core.recipe_changes import changes
from visiontest.core.recipes import describe, without_code
from visiontest.core.syntax import tree_text

SOURCE = """
import functools
import own_helpers
LIMIT, CACHE = 3, {}

@functools.cache
def clip(value):
    CACHE[value] = min(value, LIMIT)
    return CACHE[value]

class Scale:
    def of(self, value):
        return 2 * value

def metric(output, case):
    total = 0
    for value in output:
        total += clip(value)
    total += len('ab')
    return Scale().of(own_helpers.shifted(total))

first, second = lambda x: x + 1, lambda x: x + 2
"""
HELPERS = "def shifted(value):\n    return value + 10\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    numbers = itertools.count()

    def module(old="", new=""):
        assert old in SOURCE + HELPERS
        (folder := tmp_path / str(next(numbers))).mkdir()
        (folder / "own.py").write_text(SOURCE.replace(old, new))
        (folder / "own_helpers.py").write_text(HELPERS.replace(old, new))
        monkeypatch.syspath_prepend(folder)
        monkeypatch.delitem(sys.modules, "own_helpers", raising=False)
        return runpy.run_path(str(folder / "own.py"), run_name="own")

    return module


def differences(before, now, name="metric"):
    return changes("the metric", *(json.loads(json.dumps(describe(module[name]))) for module in (before, now)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("total = 0", "total = 0  # to start with"),
        ("'ab'", '"ab"'),
        ("case):\n", 'case):\n    """Words."""\n\n'),
        ("(output, case)", "(\n    output: list,\n    case,\n) -> float"),
        ("value + 10", "(value+10)  # a helper's comment"),
    ],
)
def test_layout_does_not_matter(load, old, new):
    assert differences(load(), load(old, new)) == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("    total += len", "        total += len", "the code of the metric changed"),
        ("'ab'", "'a b'", "the code of the metric changed"),
        ("min(", "max(", "the metric calls 'clip', whose code or constants changed"),
        ("= 3,", "= 4,", "the metric calls 'clip', whose code or constants changed"),
        ("2 * value", "3 * value", "the metric calls 'Scale.of', whose code or constants changed"),
        ("+ 10", "+ 11", "the metric calls 'own_helpers.shifted', whose code or constants changed"),
    ],
)
def test_what_is_computed_matters(load, old, new, words):
    assert differences(load(), load(old, new)) == [words]


def test_a_helpers_cache_is_no_constant(load):
    (used := load())["metric"]([1, 2], None)
    assert differences(load(), used) == []


def test_lambdas_on_one_line_are_told_apart(load):
    before, now = load(), load("x + 2", "x + 3")
    assert (differences(before, now, "first"), len(differences(before, now, "second"))) == ([], 1)


def test_a_released_description_is_matched_by_its_text(load):
    released = without_code(describe(load()["metric"]))
    assert set(released) == {"function", "source"}
    assert changes("it", released, describe(load()["metric"])) == []
    assert changes("it", released, describe(load("= 0", "= 1")["metric"])) == ["the code of it changed"]


def test_the_tree_is_the_same_in_every_version_of_python():
    def label(x):
        return f"{x:>{x}}", None

    assert tree_text(label.__code__) == (
        "FunctionDef(args=[arguments(args=[arg(arg=['x'])])], body=[Return(value=[Tuple(elts=[JoinedStr(values=["
        "FormattedValue(conversion=[-1], format_spec=[JoinedStr(values=[Constant(value=['>']), FormattedValue("
        "conversion=[-1], value=[Name(id=['x'])])])], value=[Name(id=['x'])])]), Constant()])])], name=['label'])"
    )
