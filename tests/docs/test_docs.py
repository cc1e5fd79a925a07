"""The manual is true: its code runs, its links lead somewhere, and it covers every public name."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
API = runpy.run_path(str(ROOT / "docs" / "make_api.py"))


def code_of(page):
    blocks = re.findall(r"(<!-- not run: .+ -->\s*)?^```python\n((?s:.*?))^```", page.read_text("utf-8"), re.MULTILINE)
    return "\n\n".join(code for excuse, code in blocks if not excuse)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page)], ids=lambda page: page.name)
def test_code_blocks_run(page, pytester):
    pytester.makepyfile(test_page=f"{code_of(page)}\n\ndef test_the_page_ran_to_its_end(): pass")
    assert pytester.runpytest_subprocess("--vision-update-baselines").ret == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`(?!\])", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_public_name_has_a_docstring_and_a_place_in_the_manual():
    manual = "\n".join(page.read_text("utf-8") for page in PAGES if page.name != "api.md")
    names = dict(API["public_names"]())
    assert [name for name, thing in names.items() if not API["summary"](thing)] == []
    assert [name for name in names if not re.search(rf"\b{name.rpartition('.')[2]}\b", manual)] == []


def test_the_api_page_is_current():
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == API["page"](), "run: python docs/make_api.py"


def test_public_names_are_pinned():
    """A released name is kept for good: add to this file, and never take from it."""
    pinned = (ROOT / "fixtures" / "public-names.txt").read_text("utf-8").split()
    assert sorted(dict(API["public_names"]())) == sorted(pinned)
