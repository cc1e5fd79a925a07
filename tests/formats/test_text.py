"""Tables as people save them. Each is written here from known text or numbers, which must come back."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

import visiontest as vt
from visiontest.formats.text import read_numbers, read_table, read_text

WORDS = st.sampled_from("café Größe 猫 кошка −0.5 µm ± × € “x” cat 007 1.5 0,25".split())  # noqa: SIM905


@pytest.fixture
def numbers(tmp_path):
    def read(text):
        (tmp_path / "a.txt").write_text(text, "utf-8")
        return read_numbers(tmp_path / "a.txt").tolist()

    return read


@given(st.lists(WORDS, min_size=1, max_size=6), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]))
def test_text_that_looks_like_no_language_reads_back(tmp_path_factory, words, encoding):
    content = (";".join(words) + "\n").encode(encoding, "ignore")
    (path := tmp_path_factory.getbasetemp() / "words.txt").write_bytes(content)
    assert read_text(path) == content.decode(encoding)


@pytest.mark.parametrize("content", [b"\x81\x8d", "1 2\n".encode("utf-16-le")])
def test_other_bytes_are_no_text(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(vt.InputError, match=r"a\.txt is not a text file"):
        read_text(tmp_path / "a.txt")


@given(
    points=st.lists(st.tuples(*[st.floats(-1e6, 1e6)] * 2), min_size=3, max_size=6),
    style=st.sampled_from(
        [(",", "."), (", ", "."), (" ", "."), ("\t", "."), (";", ","), ("\t", ","), (" ", ","), (" \t", ".")]
    ),
    heading=st.sampled_from(["", "x{}y\n", "Outline of a leaf\n\nX{}Y\n", "# made by hand\n"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_tables_of_numbers(tmp_path_factory, points, style, heading, newline, encoding):
    delimiter, decimal = style
    body = "\n".join(delimiter.join(repr(value).replace(".", decimal) for value in point) for point in points)
    path = tmp_path_factory.getbasetemp() / "points.txt"
    path.write_bytes((heading.format(delimiter) + body).replace("\n", newline).encode(encoding))
    np.testing.assert_array_equal(read_numbers(path), points)


@given(st.binary(max_size=60) | st.text('01.,;\t \n"e-x#', max_size=40).map(str.encode))
def test_any_bytes_give_finite_numbers_or_a_message(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "any.txt").write_bytes(content)
    try:
        answer = bool(np.isfinite(read_numbers(path)).all())
    except vt.InputError as error:
        answer = "any.txt" in str(error)
    assert answer


def test_tabs_and_spaces_mixed_under_a_title(numbers):
    assert numbers("Three numbers a row\n1 2\t3\n4\t5 6\n7 \t8\t9\n") == [[1, 2, 3], [4, 5, 6], [7, 8, 9]]


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?", "#NV", "#¡VALOR!"])
@pytest.mark.parametrize(("text", "line"), [("{},2\n3,4\n", 1), ("1,2\n{},4\n5,6\n", 2), ("{0},{0}\n3,4\n", 1)])
def test_a_spreadsheets_error_is_no_comment_and_no_header(numbers, error, text, line):
    with pytest.raises(vt.InputError, match=f"line {line}: '#.*' is not a number"):
        numbers(text.format(error))


def test_a_space_after_each_comma(numbers):
    assert numbers("1.5, 2\n3, 4\n") == [[1.5, 2], [3, 4]]


def test_comments_are_skipped(numbers):
    assert numbers("#####\n#NOTE\n1,2\n#3,4\n# done!\n5,6\n") == [[1, 2], [5, 6]]


@pytest.mark.parametrize(
    "text", ['"1,200",60\n', "1,200\t60\n", "1,200;60.5\n", "1.200;60,5\n", "1.200;60\n", '"1,200","3,400"\n']
)
def test_a_number_that_may_have_thousands_is_refused(numbers, text):
    with pytest.raises(vt.InputError, match=r"line 1: '1.200' could be 1\.2 or 1200"):
        numbers(text)


@pytest.mark.parametrize("text", ['"1,200","60,0"\n', "1,200;60\n", "1,200\t60,000\n", "1.200,60\n", "1.200;60.000\n"])
def test_the_tables_other_numbers_show_its_decimal_sign(numbers, text):
    assert numbers(text) == [[1.2, 60]]


def test_cells_stay_text(tmp_path):
    (tmp_path / "a.csv").write_text('007,"sea\nlion"\n\n1e3,"a, b"\n')
    assert read_table(tmp_path / "a.csv").rows == [(2, ["007", "sea\nlion"]), (4, ["1e3", "a, b"])]
