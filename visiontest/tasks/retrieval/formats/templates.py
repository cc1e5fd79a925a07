"""A sample of each text format of retrieval. They all describe one run on the same six models."""

from collections.abc import Iterable
from typing import NamedTuple


class Template(NamedTuple):
    purpose: str
    text: str


_NAMES = [f"{number}.obj" for number in range(1, 7)]
_DISTANCES = [
    [0, 0.15, 0.75, 0.62, 0.91, 0.84],
    [0.15, 0, 0.33, 0.71, 0.88, 0.95],
    [0.75, 0.33, 0, 0.29, 0.81, 0.79],
    [0.62, 0.71, 0.29, 0, 0.24, 0.41],
    [0.91, 0.88, 0.81, 0.24, 0, 0.12],
    [0.84, 0.95, 0.79, 0.41, 0.12, 0],
]
_CLASSES = ["chair"] * 3 + ["table"] * 3
_RANKED = [sorted((j for j in range(6) if j != i), key=row.__getitem__) for i, row in enumerate(_DISTANCES)]


def _text(rows: Iterable[Iterable[object]], separator: str = " ") -> str:
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def _relevance(query: int, target: int) -> int:
    return int(_CLASSES[query] == _CLASSES[target])


_NAMED_ROWS: list[list[object]] = [[name, *row] for name, row in zip(_NAMES, _DISTANCES, strict=True)]
_PLACES = [(query, rank, target) for query, ranked in enumerate(_RANKED) for rank, target in enumerate(ranked, 1)]

TEMPLATES = {
    "matrix": Template("distances, a row for each query", _text(_DISTANCES)),
    "named-matrix": Template(
        "distances with the names of rows and columns", _text([["", *_NAMES], *_NAMED_ROWS], "\t")
    ),
    "csv": Template("the same, with commas", _text([["id", *_NAMES], *_NAMED_ROWS], ",")),
    "fprl": Template("floating-point ranked lists: a query and its distance to every target", _text(_NAMED_ROWS)),
    "brl": Template(
        "binary ranked lists: a query, the relevance at each rank, the targets, the relevant ones",
        _text([[_NAMES[i], "".join(str(_relevance(i, j)) for j in ranked), 5, 2] for i, ranked in enumerate(_RANKED)]),
    ),
    "shrec17": Template(
        "one query's list, nearest first; a run is a folder of these, each named after its query (here 1.obj)",
        _text([[_NAMES[j], _DISTANCES[0][j]] for j in _RANKED[0]]),
    ),
    "trec": Template(
        "a TREC run: query, Q0, target, rank, score, tag",
        _text([[_NAMES[i], "Q0", _NAMES[j], rank, f"{1 - _DISTANCES[i][j]:.2f}", "mine"] for i, rank, j in _PLACES]),
    ),
    "qrels": Template(
        "TREC's truth: query, 0, target, grade",
        _text([[_NAMES[i], 0, _NAMES[j], _relevance(i, j)] for i, _, j in _PLACES]),
    ),
    "cla": Template(
        "Princeton's truth: each class with its parent, its size and its models",
        "PSB 1\n3 6\n\nfurniture 0 0\n\nchair furniture 3\n1\n2\n3\n\ntable furniture 3\n4\n5\n6\n",
    ),
    "labels": Template(
        "truth as a table of ids and labels",
        _text([("id", "label"), *zip(_NAMES, _CLASSES, strict=True)], ","),
    ),
}
