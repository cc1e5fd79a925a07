import pytest

from visiontest.tasks.retrieval.formats.templates import TEMPLATES


@pytest.fixture
def write(tmp_path):
    """`write("a.txt", text_or_bytes)` gives the file's path."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def sample(write):
    """`sample("cla")` is the path of that template. All describe one run, whose mean average precision is 7/8."""
    return lambda kind: write(f"sample-{kind}.txt", TEMPLATES[kind].text)
