"""The readers, on files as people save them. Every template describes one run, worked out in the first test."""

import io
import re
import shutil

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import visiontest as vt
from visiontest.formats.text import read_table
from visiontest.tasks.retrieval.formats.classifications import parse_cla
from visiontest.tasks.retrieval.formats.matrices import parse_matrix
from visiontest.tasks.retrieval.formats.templates import TEMPLATES

retrieval = vt.evaluate.retrieval

# Models 1 and 4 find their class at ranks 1 and 3, model 3 at ranks 2 and 3, and the others at 1 and 2.
PRECISIONS = [5 / 6, 1, 7 / 12, 5 / 6, 1, 1]
MATRIX = np.loadtxt(io.StringIO(TEMPLATES["matrix"].text))
HEADERS = {"trec": "query iter doc rank score tag", "qrels": "query iter doc grade", "brl": "query list total relevant"}


def precisions(kind, content, folder):
    """Each query's average precision, with this content in the place of one template."""

    def saved(name, data):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return folder / name

    path = saved("lists/1.obj" if kind == "shrec17" else "file.txt", content)
    if kind == "brl":
        result = retrieval(path)
    elif kind in ("cla", "labels", "qrels"):
        result = retrieval(saved("run.txt", TEMPLATES["trec"].text), path)
    else:
        result = retrieval(path.parent if kind == "shrec17" else path, saved("truth.txt", TEMPLATES["cla"].text))
    return list(result.per_item("average_precision").values())


def delimited(text, sign):
    return re.sub(r"[ \t,]", sign, text)


def decimal_commas(text):
    return re.sub(r"(\d)\.(\d)", r"\1,\2", text)


SAVED_AS = {
    "clean": lambda text: text,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: delimited(text, "\t"),
    "commas": lambda text: delimited(text, ","),
    "semicolons and decimal commas": lambda text: decimal_commas(delimited(text, ";")),
    "tabs and decimal commas": lambda text: decimal_commas(delimited(text, "\t")),
    "aligned with spaces": lambda text: delimited(text, "   "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last line end": str.rstrip,
    "a comment": lambda text: f"# run 2, seed 1\n{text}",
    "a title": lambda text: f"Results of the spring run\n\n{text}",
    "header case": lambda text: text.replace("id,", "ID,").replace("label", "Label"),
}


# A comma may be part of a class name in a .cla file.
@pytest.mark.parametrize(
    ("kind", "way"), [(k, w) for k in TEMPLATES for w in SAVED_AS if k != "cla" or "comma" not in w]
)
def test_a_saved_file_reads_like_the_clean_one(kind, way, tmp_path):
    expected = [PRECISIONS[0], 0, 0, 0, 0, 0] if kind == "shrec17" else PRECISIONS
    assert precisions(kind, SAVED_AS[way](TEMPLATES[kind].text), tmp_path) == pytest.approx(expected)


@pytest.mark.parametrize("kind", HEADERS)
def test_a_header_above_a_list_is_skipped(kind, tmp_path):
    assert precisions(kind, f"{HEADERS[kind]}\n{TEMPLATES[kind].text}", tmp_path) == pytest.approx(PRECISIONS)


def test_beirs_three_column_qrels(tmp_path):
    text = "query-id\tcorpus-id\tscore\n" + TEMPLATES["qrels"].text.replace(" 0 ", " ").replace(" ", "\t")
    assert precisions("qrels", text, tmp_path) == pytest.approx(PRECISIONS)


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("matrix", "0.33 0.71", "nan 0.71", "line 2: value 3 is 'nan'"),
        ("matrix", "0 0.15 0.75", "0 O.15 0.75", "line 1: value 2 is 'O.15'"),
        ("matrix", "0.41 0.12 0\n", "0.4", "line 6: 4 cells, but other rows have 6. Is the file cut off"),
        ("matrix", "0.84 0.95 0.79 0.41 0.12 0\n", "", "cut off after line 5"),
        ("csv", "6.obj,0.84,0.95,0.79,0.41,0.12,0\n", "", "cut off after line 6"),
        ("csv", "\n3.obj", "\n2.obj", "line 4: the name '2.obj' is also on line 3"),
        ("csv", ",3.obj", ",2.obj", "line 1: the name '2.obj' heads two columns"),
        ("csv", ",3.obj", ",9.obj", "line 1: the id '9.obj' is not in"),
        ("fprl", "5.obj", "9.obj", "line 5: the id '9.obj' is not in"),
        ("fprl", "0 0.15 0.75 0.62 0.91 0.84", "0 0.15", "line 1: 3 cells"),
        ("brl", "3.obj 01100", "3.obj 1100", "line 3: the list has 4 marks, not 5.*leading zeros"),
        ("brl", "1.obj 10100 5 2", "1.obj 10100 5 3", "line 1: the list has 2 ones, not 3"),
        ("brl", "1.obj 10100 5 2", "1.obj 10100 5 x", "line 1: this is not a query"),
        ("brl", "3.obj", "2.obj", "line 3: the query '2.obj' is also on line 2"),
        ("shrec17", "2.obj 0.15", "2.obj n/a", "line 1: '2.obj' has no distance"),
        ("shrec17", "2.obj 0.15", "2.obj", "line 1: '2.obj' has no distance"),
        ("shrec17", "0.75", "0.01", "line 3: the list is not sorted"),
        ("shrec17", "3.obj", "2.obj", "line 3: the target '2.obj' is also on line 1"),
        ("shrec17", "3.obj", "03.obj", "line 3: the id '03.obj' is not in.*leading zeros"),
        ("trec", "2.obj 1 0.85 mine\n1", "2.obj 1 NaN mine\n1", "line 1: 'NaN' is not a finite number"),
        ("trec", "1.obj Q0 2.obj 1 0.85 mine", "1.obj Q0 2.obj", "line 1: 3 fields.*cut off"),
        ("trec", "1.obj Q0 4.obj", "1.obj Q0 2.obj", "line 2: the target '2.obj' is also on line 1"),
        ("qrels", "1.obj 0 2.obj 1", "1.obj 0 2.obj yes", "line 1: 'yes' is not a number"),
        ("qrels", "1.obj 0 2.obj 1", "1.obj 0 2.obj", "line 1: this is not 'query 0 target grade'"),
        ("qrels", "1.obj 0 4.obj", "1.obj 0 2.obj", "line 2: the target '2.obj' is graded twice"),
        ("labels", "3.obj", "2.obj", "line 4: the id '2.obj' is also on line 3"),
        ("labels", "6.obj,table", "6.obj,", "line 7: 1 cell instead of 2"),
        ("cla", "5\n6\n", "5\n", "line 13: the file ends before the 3 models of 'table'.*cut off"),
        ("cla", "3 6", "3 7", "line 2: 7 models are announced and 6 listed"),
        ("cla", "3 6", "2 6", "line 11: more follows the 2 classes"),
        ("cla", "3 6", "3 99999999999", "line 2: the count 99999999999 is over the limit"),
        ("cla", "chair furniture 3", "chair furniture 4", "line 11: 'chair' ends before its 4 models"),
        ("cla", "chair furniture 3", "chair furniture 2", "line 9: '3' is not 'class parent count'"),
        ("cla", "chair furniture", "chair seat", "line 6: the parent 'seat' is not a class"),
        ("cla", "furniture 0", "furniture chair", "the parent .* descends from it"),
        ("cla", "table furn", "chair furn", "line 11: the class 'chair' is also on line 6"),
        ("cla", "\n4\n", "\n3\n", "line 12: the id '3' is already in 'chair'"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(kind, old, new, message, tmp_path):
    assert old in TEMPLATES[kind].text
    with pytest.raises(vt.InputError, match=message) as caught:
        precisions(kind, TEMPLATES[kind].text.replace(old, new, 1), tmp_path)
    assert str(tmp_path) in str(caught.value)


def test_a_total_row_is_no_query(tmp_path):
    with pytest.raises(vt.InputError, match="line 31"):
        precisions("qrels", delimited(TEMPLATES["qrels"].text, ",") + "Total,,,12\n", tmp_path)


def test_labels_that_differ_in_accent_form_are_one_and_in_case_are_told(write, sample):
    text = TEMPLATES["labels"].text.replace("chair", "fåtölj").replace("fåtölj", "fa\u030ato\u0308lj", 1)
    assert retrieval(sample("csv"), write("accents.csv", text)).score("cg") == 2
    cased = write("cased.csv", TEMPLATES["labels"].text.replace("chair", "Chair", 1))
    assert any("'Chair' and 'chair'" in note for note in retrieval(sample("csv"), cased).notes)


def test_binary_files_archives_and_label_columns(write, sample, tmp_path):
    np.save(tmp_path / "run.npy", np.asfortranarray(MATRIX.astype(">f8")))
    for query, row in enumerate(MATRIX, 1):
        write(f"lists/{query}.txt", "".join(f"{target + 1}\n" for target in np.argsort(row)))
    matrices = [tmp_path / "run.npy", write("raw.matrix", MATRIX.astype("<f4").tobytes())]
    matrices += [write("text.matrix", TEMPLATES["matrix"].text), sample("csv")]
    result = retrieval([*matrices, shutil.make_archive(tmp_path / "lists", "zip", tmp_path, "lists")], sample("cla"))
    assert [cell.score for cell in result.cells("average_precision")] == pytest.approx([7 / 8] * 5)
    alone = retrieval(matrices, write("classes.txt", "label\n" + "a\n" * 3 + "b\n" * 3))
    assert [cell.score for cell in alone.cells("average_precision")] == pytest.approx([7 / 8] * 4)


@pytest.mark.parametrize("options", [{}, {"index": False}, {"header": False}, {"index_label": "id"}, {"sep": " "}])
def test_names_that_are_numbers_as_pandas_writes_them(options, sample, tmp_path):
    order = np.array([3, 0, 5, 1, 4, 2])
    frame = pytest.importorskip("pandas").DataFrame(MATRIX[order][:, order], order + 1, order + 1)
    frame.to_csv(tmp_path / "run.csv", **options)
    found = retrieval(tmp_path / "run.csv", sample("cla")).per_item("average_precision")
    assert [found[str(model)] for model in range(1, 7)] == pytest.approx(PRECISIONS)


def test_ids_in_a_table_of_vectors_are_never_taken_for_a_dimension(write):
    rows, truth = "30 0.5\n10 5.5\n11 0.25\n31 5.25\n", {10: "b", 11: "a", 30: "a", 31: "b"}
    assert retrieval(vt.Embeddings(write("named.txt", f"id x\n{rows}")), truth).score("nearest_neighbor") == 1
    with pytest.raises(vt.InputError, match="could hold ids or values"):
        retrieval(vt.Embeddings(write("bare.txt", rows)), truth)


def test_damaged_binary_files_are_refused(write, sample, tmp_path):
    np.save(tmp_path / "whole.npy", MATRIX)
    np.save(tmp_path / "pickled.npy", MATRIX.astype(object))
    for path, message in [
        (write("cut.matrix", MATRIX.astype("<f4").tobytes()[:-4]), "140 bytes.*144 bytes.*cut off"),
        (write("double.matrix", MATRIX.tobytes()), "float64"),
        (write("small.matrix", MATRIX[:5, :5].astype("<f4").tobytes()), "5 × 5"),
        (write("empty.matrix", b""), "0 bytes"),
        (write("cut.npy", (tmp_path / "whole.npy").read_bytes()[:-9]), "cut off"),
        (tmp_path / "pickled.npy", "not an array of numbers"),
        (sample("brl"), "holds its own truth"),
    ]:
        with pytest.raises(vt.InputError, match=f"{path.name}.*{message}"):
            retrieval(path, sample("cla"))
    with pytest.raises(vt.InputError, match="needs a truth"):
        retrieval(sample("matrix"))
    with pytest.raises(vt.MissingData, match=r"absent\.npy"):
        retrieval(tmp_path / "absent.npy", sample("cla"))


def test_another_benchmarks_cla_file(reference_data):
    listed = parse_cla(read_table(reference_data("retrieval") / "other_cla/tosca_sumner_test.cla"))
    assert (len(listed.ids), len(set(listed.levels["base"])), listed.ids[4]) == (66, 12, "face-02-cry")


NAMES = st.sampled_from(["0", "1", "007", "7", "12", "1119", "D00546", "a", "bat-1", "m3.off", "face_02", "é"])


@settings(max_examples=60)
@given(
    data=st.data(),
    names=st.lists(NAMES, min_size=2, max_size=5, unique=True),
    sign=st.sampled_from(",;\t "),
    corner=st.sampled_from(["", "id"]),
)
def test_any_named_matrix_reads_back(tmp_path_factory, data, names, sign, corner):
    row = st.lists(st.floats(allow_nan=False), min_size=len(names), max_size=len(names))
    values = [data.draw(row) for _ in names]
    lines = [[corner, *names], *([name, *map(repr, row)] for name, row in zip(names, values, strict=True))]
    path = tmp_path_factory.getbasetemp() / "matrix.txt"
    path.write_text("".join(sign.join(line) + "\n" for line in lines))
    read = parse_matrix(read_table(path), (len(names), len(names)))
    assert (read.values.tolist(), read.row_ids, read.column_ids) == (values, names, names)


@settings(max_examples=60)
@given(data=st.data(), ids=st.lists(NAMES, min_size=1, max_size=8, unique=True), count=st.integers(1, 5))
def test_any_hierarchy_reads_back(tmp_path_factory, data, ids, count):
    parents = [data.draw(st.integers(0, number)) for number in range(count)]
    owners = sorted(data.draw(st.integers(1, count)) for _ in ids)
    text = f"PSB 1\n{count} {len(ids)}\n"
    for number, parent in enumerate(parents, 1):
        members = [name for name, owner in zip(ids, owners, strict=True) if owner == number]
        text += "\n".join([f"c{number} {parent and f'c{parent}'} {len(members)}", *members, ""])
    path = tmp_path_factory.getbasetemp() / "truth.cla"
    path.write_text(text)

    def lineage(number):
        return (*lineage(parents[number - 1]), f"c{number}") if number else ()

    read = parse_cla(read_table(path))
    assert (read.ids, read.lineages) == (ids, [lineage(owner) for owner in owners])


@settings(max_examples=150)
@given(data=st.data(), kind=st.sampled_from(sorted(TEMPLATES)))
def test_any_damage_gives_scores_or_a_message_that_names_a_file(tmp_path_factory, data, kind):
    text, folder = TEMPLATES[kind].text, tmp_path_factory.mktemp("damaged")
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.sampled_from([start, start + 1, start + 7, len(text)]))
    damaged = text[:start] + data.draw(st.text('019-.,;e #"\t\nx²', max_size=3)) + text[end:]
    try:
        outcome = precisions(kind, damaged, folder)
    except vt.InputError as error:
        outcome = str(error)
    assert (
        ".txt" in outcome or "1.obj" in outcome if isinstance(outcome, str) else 0 <= min(outcome) <= max(outcome) <= 1
    )
