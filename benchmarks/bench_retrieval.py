"""Retrieval: all measures and the `Result`, against one sort and against pytrec_eval and ranx; memory at 50,000."""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from ratios import Ratio, cpu_seconds, show

import visiontest as vt

_LARGE = 50_000
_PEAK = """
import resource, sys, numpy as np, visiontest as vt
count, classes = int(sys.argv[1]), int(sys.argv[2])
rng = np.random.default_rng(0)
labels = rng.integers(classes, size=count)
if len(sys.argv) > 3:
    run = vt.Distances(np.load(sys.argv[3], mmap_mode="r"))
else:
    run = vt.Embeddings((rng.normal(size=(classes, 128))[labels] + 2 * rng.normal(size=(count, 128))).astype("f4"))
vt.evaluate.retrieval(run, labels).score("precision@10")
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def _case(size: int, *, ties: bool = False) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(size)
    distances = rng.random((size, size))
    return (np.floor(distances * 8) if ties else distances), rng.permutation(size) // 10


def _ours(distances: np.ndarray, labels: np.ndarray, repeats: int, **options: str) -> float:
    def job() -> None:
        result = vt.evaluate.retrieval(vt.Distances(distances), labels, **options)
        for name in result.metrics:
            result.score(name.replace("@k", "@10"))

    return cpu_seconds(job, repeats)


def _against_a_sort(size: int, repeats: int) -> list[Ratio]:
    distances, labels = _case(size)
    sort = cpu_seconds(lambda: np.argsort(distances, axis=1, kind="stable"), repeats)
    tied, name = _case(size, ties=True)[0], f"retrieval, {size}²: time over one stable argsort"
    return [
        Ratio(name, _ours(distances, labels, repeats) / sort, at_most=0.5),
        Ratio(f"{name}, heavy ties", _ours(tied, labels, repeats) / sort, at_most=0.5),
        Ratio(f"{name}, heavy ties by column", _ours(tied, labels, repeats, ties="column") / sort, at_most=0.5),
    ]


def _as_dicts(distances: np.ndarray, labels: np.ndarray) -> tuple[dict, dict]:
    ids = [str(index) for index in range(len(labels))]
    qrels = {q: {ids[t]: 1 for t in np.flatnonzero(labels == labels[i]) if t != i} for i, q in enumerate(ids)}
    run = {q: dict(zip(ids, row, strict=True)) for q, row in zip(ids, (-distances).tolist(), strict=True)}
    for query, scores in run.items():
        del scores[query]
    return qrels, run


def _pytrec_eval(qrels: dict, run: dict) -> None:
    import pytrec_eval

    measures = {"map", "Rprec", "recip_rank", "ndcg", "P.1,10", "recall.10", "ndcg_cut.10"}
    pytrec_eval.RelevanceEvaluator(qrels, measures).evaluate(run)


def _ranx(qrels: dict, run: dict) -> None:
    import ranx

    measures = ["map", "r-precision", "mrr", "ndcg", "precision@1", "precision@10", "recall@10", "ndcg@10"]
    with warnings.catch_warnings(action="ignore"):
        ranx.evaluate(ranx.Qrels(qrels), ranx.Run(run), measures)


def _against_peers() -> list[Ratio]:
    distances, labels = _case(907)
    ours, ratios = _ours(distances, labels, 7), []
    for peer, score, target in (("pytrec_eval", _pytrec_eval, 10), ("ranx", _ranx, 20)):
        name = f"retrieval, 907²: speed over {peer}, both from the matrix"
        try:
            theirs = cpu_seconds(lambda score=score: score(*_as_dicts(distances, labels)), 2)
            ratios.append(Ratio(name, theirs / ours, at_least=target))
        except ImportError:
            ratios.append(Ratio(name, None, at_least=target, note=f"{peer} is not installed"))
    return ratios


def _scaling() -> Ratio:
    rng = np.random.default_rng(0)
    targets, labels = rng.normal(size=(2000, 32)), np.arange(2000) // 10

    def seconds(count: int) -> float:
        run = vt.Embeddings(targets, queries=rng.normal(size=(count, 32)))
        return cpu_seconds(lambda: vt.evaluate.retrieval(run, labels, queries=np.arange(count) % 200))

    return Ratio("retrieval: time for ten times the queries", seconds(20_000) / seconds(2000), at_most=12)


def _peak(name: str, *arguments: object) -> Ratio:
    name = f"retrieval, {name}: peak memory over 1 GB"
    if sys.platform == "win32":
        return Ratio(name, None, at_most=1, note="needs the resource module")
    answer = subprocess.run([sys.executable, "-c", _PEAK, *map(str, arguments)], capture_output=True, check=True)
    return Ratio(name, int(answer.stdout) / 1e9, at_most=1)


def _memory() -> list[Ratio]:
    size = 20_000
    with tempfile.TemporaryDirectory() as folder:
        path, rng = Path(folder) / "distances.npy", np.random.default_rng(0)
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (size, size)})
            for _ in range(size // 100):
                rng.random((100, size), np.float32).tofile(file)
        mapped = _peak("a memory-mapped matrix of 1.6 GB", size, size // 10, path)
    return [
        mapped,
        _peak("50,000 × 128 embeddings in 5,000 classes", _LARGE, _LARGE // 10),
        _peak("50,000 × 128 embeddings in 10 classes", _LARGE, 10),
    ]


def measure() -> list[Ratio]:
    # First, because a child's peak memory starts from its parent's.
    memory = _memory()
    return [*_against_a_sort(907, 7), *_against_a_sort(5000, 2), *_against_peers(), _scaling(), *memory]


if __name__ == "__main__":
    show(measure())
