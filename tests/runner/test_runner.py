import contextlib
import ctypes
import os
import random
import shutil
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import numpy as np
import psutil
import pytest
import toy

import visiontest as vt


def outputs(algorithm, count=6, **options):
    def work(callers, item):
        return callers["a"](item.image, item=item).output

    return vt.Runner({"a": algorithm}, **options).map(work, toy.squares(count))


def sandboxes():
    """Those that are still there after a worker has had time to end its own."""
    found = []
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [child] * ("runner.sandbox" in " ".join(child.cmdline()))
    return psutil.wait_procs(found, timeout=30)[1]


def draws(image):
    return random.random(), np.random.rand()  # noqa: NPY002


@pytest.mark.slow
def test_same_seed_same_numbers_wherever_it_runs():
    before = random.getstate()
    here = outputs(draws, jobs=1)
    assert random.getstate() == before
    assert len(set(here)) == 6
    assert outputs(draws, jobs=2) == here
    assert outputs(vt.Algorithm(draws, isolate=True)) == here
    assert outputs(vt.Algorithm(draws, isolate=True), jobs=2) == here
    assert not sandboxes()
    assert outputs(draws, count=3) == here[:3]
    assert outputs(draws, seed=1) != here


def test_the_order_of_calls_is_not_the_datasets():
    seen = []
    outputs(lambda image: seen.append(int(image.max())), count=20)
    assert sorted(seen[:20]) == list(range(20)) != seen[:20]


def test_workers_start_only_where_they_pay():
    def work(callers, task):
        from visiontest.runner.invoke import Seconds

        return Seconds(os.getpid())  # a duration is the one thing that may differ between processes

    assert set(vt.Runner(toy.brightness).map(work, range(50))) == {os.getpid()}
    assert set(vt.Runner(toy.brightness, jobs=2).map(work, range(50))) > {os.getpid()}


def test_what_cannot_be_sent_runs_here_unless_it_must_be_isolated():
    lock = threading.Lock()

    def locked(image):
        with lock:
            return toy.brightness(image)

    with pytest.warns(RuntimeWarning, match="cannot be sent"):
        assert outputs(locked, jobs=2) == [0, 1, 2, 3, 4, 5]
    with pytest.raises(vt.InputError, match=r"'a' has timeout= or isolate=.*from_factory"):
        outputs(vt.Algorithm(locked, timeout=5))


def test_a_factory_is_seeded():
    def load():
        weight = random.random()
        return lambda image: weight

    runs = [outputs(vt.Algorithm.from_factory(load, isolate=isolate)) for isolate in (False, random.random() < 0, True)]
    assert runs[0] == runs[1] == runs[2]


def test_a_cache_key_tells_bound_values_apart(own_cache):
    algorithm = vt.Algorithm(lambda image, weights: weights.parent.name, cache_key="v1")
    assert [outputs(algorithm.bind(weights=Path(name, "w.npy")))[0] for name in "ab"] == ["a", "b"]


def raises(image):
    return {}["the user's own line"]


def scribbles(image):
    image[0, 0] = 99
    return 1


FAULTS = {
    "raises": (raises, "raised KeyError"),
    "nan": (lambda image: np.nan, "returned NaN"),
    "nested nan": (lambda image: (1, [np.full(2, np.nan)]), "returned NaN"),
    "scribbles": (scribbles, "changed its input"),
    "exits": (lambda image: sys.exit(0), r"called sys.exit\(0\)"),
}


@pytest.mark.parametrize("options", [{}, {"isolate": True}], ids=["here", "isolated"])
@pytest.mark.parametrize("fault", FAULTS)
def test_misbehavior_names_algorithm_item_and_condition(fault, options):
    algorithm, message = FAULTS[fault]
    with pytest.raises(
        vt.AlgorithmError, match=rf"item 's\d+' \(level=\d+\), the algorithm 'mine' {message}"
    ) as caught:
        toy.run({"mine": vt.Algorithm(algorithm, **options)})
    if fault == "raises":
        assert '{}["the user\'s own line"]' in "".join(traceback.format_exception(caught.value))
    assert not sandboxes()


def test_a_failure_in_a_worker_keeps_the_users_traceback():
    first = []
    outputs(lambda image: first.append(image.max()))
    with pytest.raises(vt.AlgorithmError) as caught:
        outputs(lambda image: 1 if image.max() == first[0] else raises(image), jobs=2)
    assert '{}["the user\'s own line"]' in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("algorithm", "message"),
    [
        (lambda image: ctypes.string_at(0), r"(?s)crashed \(SIGSEGV\).*test_runner.py"),
        (lambda image: os._exit(0), r"crashed \(exit status 0\)"),
        (lambda image: time.sleep(60), r"(?s)passed its timeout of 1 s.*test_runner.py"),
    ],
    ids=["segfault", "hard exit", "hang"],
)
def test_crashes_and_hangs_are_survived(algorithm, message):
    with pytest.raises(vt.AlgorithmError, match=message):
        toy.run(vt.Algorithm(algorithm, timeout=1 if "timeout" in message else 60))
    assert not sandboxes()


def test_counted_errors_score_as_failures_and_are_listed():
    fragile = vt.Algorithm(lambda image: os.abort() if image.max() == 29 else 10.0, isolate=True, on_error="count")
    result = toy.run(fragile)
    assert result.curve("recognition_rate", over="level") == {0: 1, 5: 1, 10: 0.95}
    assert [(call.item, call.reason) for call in result.failures] == [("s19", "crashed (SIGABRT).")]
    with pytest.raises(AssertionError, match="no worst value"):
        vt.assert_at_most(result, "seconds", 100)


def test_a_reused_output_buffer_is_copied():
    buffer = np.zeros(1)

    def reuses(image):
        buffer[0] = image.max()
        return buffer

    assert np.ravel(outputs(reuses)).tolist() == [0, 1, 2, 3, 4, 5]


def test_batches_channels_and_factories():
    loads, sizes = [], []

    def load():
        loads.append(1)
        return lambda batch: (sizes.append(batch.shape), batch[:, 0, 0, 0])[1]

    images = [np.tile(np.uint8([1, 2, blue]), (2, 2, 1)) for blue in range(5)]
    caller = vt.Runner({"a": vt.Algorithm.from_factory(load, batch_size=3, channels="bgr")}).callers["a"]
    assert [call.output for call in caller.batch(images, items="vwxyz")] == [0, 1, 2, 3, 4]
    assert (loads, sizes) == ([1], [(3, 2, 2, 3), (2, 2, 2, 3)])
    short = vt.Runner({"a": vt.Algorithm(lambda batch: [0], batch_size=3)}).callers["a"]
    with pytest.raises(vt.AlgorithmError, match="for a batch of 3"):
        short.batch(images, items="vwxyz")


PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    int width, height, top, add = atoi(argv[3]);
    if (add < 0) { fprintf(stderr, "negative amount\n"); return 3; }
    while (add == 999) {}
    FILE *in = fopen(argv[1], "rb"), *out = fopen(argv[2], "wb");
    if (fscanf(in, "P5 %d %d %d", &width, &height, &top) != 3) return 1;
    fgetc(in);
    fprintf(out, "P5 %d %d %d\n", width, height, top);
    for (int i = 0; i < width * height; i++) fputc(fgetc(in) + add, out);
    return fclose(out);
}
"""


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_compiled_program(tmp_path, monkeypatch):
    folder = tmp_path / "my tools; $HOME"
    folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    (folder / "add.c").write_text(PROGRAM)
    subprocess.run(["cc", "add.c", "-o", "add some"], cwd=folder, check=True)
    arguments = [folder / "add some", "{input}", "{output}", "{amount}"]
    add = vt.Algorithm(vt.Command(arguments, input_suffix=".pgm", output_suffix=".pgm"))
    assert [image.max() for image in outputs(add.bind(amount=7))] == [7, 8, 9, 10, 11, 12]
    with pytest.raises(vt.AlgorithmError, match="add some exited with status 3: negative amount"):
        outputs(add.bind(amount=-1))
    with pytest.raises(vt.AlgorithmError, match="timeout"):
        outputs(vt.Algorithm(add.bind(amount=999), timeout=1))
    time.sleep(0.2)
    assert not [p for p in psutil.process_iter(["cmdline"]) if str(folder / "add some") in (p.info["cmdline"] or ())]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: vt.Command("./detect {input}"), "needs a list"),
        (lambda: vt.Command(["./no-such-program", "{input}"]), "was not found"),
        (lambda: vt.Command([sys.executable]), "never gets its input"),
        (lambda: vt.Runner({}), "at least one"),
        (lambda: vt.Runner(0.5), "not an algorithm"),
        (lambda: vt.Runner(toy.brightness, jobs=0), "not a number of workers"),
        (lambda: vt.Runner(vt.Precomputed(".")), "inputs or parameters vary"),
        (lambda: vt.Algorithm(toy.brightness, on_error="skip"), "'raise', 'count'"),
        (lambda: vt.Algorithm(toy.brightness, parameters={"sigma": (1, 2)}), "vt.Range"),
        (lambda: vt.Range(0, 1, log=True), "reaches zero"),
    ],
)
def test_bad_wrappers_are_refused(make, message):
    with pytest.raises(vt.InputError, match=message):
        make()


def test_ranges():
    assert vt.Range(1, 1000, log=True).grid(4) == [1, 10, 100, 1000]
    assert vt.Range(1, 3, integer=True).grid(7) == [1, 2, 3]
