"""Expected values are those of the same run without the second thread."""

import threading
import time
import warnings

import numpy as np
import pytest

import visiontest as vt
from visiontest.base.background import THREAD_NAME
from visiontest.degradations.condition import Condition
from visiontest.engine import ahead
from visiontest.engine.ahead import Ahead, Job, is_ours

VALUE = {"value": vt.Metric(lambda output, case: output + np.random.random(), better=None)}  # noqa: NPY002
IMAGES = vt.datasets.from_arrays(np.random.default_rng(0).integers(0, 256, (7, 16, 16, 3), np.uint8))


def drawing(image):
    return image.mean() + np.random.random()  # noqa: NPY002


def global_noise(image, strength, *, rng):
    assert threading.current_thread() is threading.main_thread()
    return image ^ np.random.randint(0, 4 * strength, image.shape, np.uint8)  # noqa: NPY002


@pytest.fixture
def threads_used():
    """Not through the fixture `monkeypatch`, which keeps a test to one thread."""
    names, apply = set(), Condition.apply
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Condition, "apply", lambda *a: names.add(threading.current_thread().name) or apply(*a))
        patch.setattr(ahead, "_SHORTEST_TURN_SECONDS", 0)
        patch.setattr(ahead, "_MOST_SLOWING", np.inf)
        yield names, patch


@pytest.mark.parametrize("batch_size", [None, 3])
def test_overlapping_changes_no_number(threads_used, batch_size):
    def run():
        model = vt.Algorithm(
            (lambda images: list(map(drawing, images))) if batch_size else drawing, batch_size=batch_size
        )
        degradations = ["gaussian_noise", "jpeg", global_noise]
        result = vt.evaluate.sweep(model, IMAGES, metrics=VALUE, degradations=degradations, repeats=2)
        return [cell.per_item for cell in result.cells("value")]

    names, patch = threads_used
    overlapped = run()
    assert any(name.startswith(THREAD_NAME) for name in names)
    assert not any(thread.name.startswith(THREAD_NAME) for thread in threading.enumerate())
    patch.setattr(ahead, "_MOST_JOBS", 0)
    names.clear()
    assert run() == overlapped
    assert names == {"MainThread"}


def test_a_model_with_threads_has_the_cores_to_itself(threads_used):
    vt.evaluate.sweep(vt.Algorithm(drawing, threads=2), IMAGES, metrics=VALUE, degradations="jpeg")
    assert threads_used[0] == {"MainThread"}


def running_ahead(*jobs):
    inputs = Ahead(iter([Job(lambda: None, True), *jobs]))
    for _ in range(4):
        inputs.note({"model": 1.0}, 1, 1)
    inputs.take()
    return inputs


def test_a_job_that_fails_ahead_is_made_again_before_those_that_need_it():
    loaded = []

    def load():
        if threading.current_thread() is not threading.main_thread():
            raise UserWarning
        loaded.append("image")

    inputs = running_ahead(Job(load, True), Job(lambda: list(loaded), True), Job(lambda: 1 / 0, True))
    assert [inputs.take(), inputs.take()] == [None, ["image"]]
    with pytest.raises(ZeroDivisionError):
        inputs.take()


def test_large_images_are_not_piled_up():
    made = []
    inputs = Ahead(Job(lambda: made.append(1), True) for _ in range(50))
    for _ in range(4):
        inputs.note({"model": 1.0}, 1, 40 * 2**20)
    inputs.take()
    time.sleep(0.05)
    inputs.close()
    assert 1 < len(made) <= 1 + 3


@pytest.mark.parametrize(("beside", "goes_on"), [(0.0105, True), (0.02, False)])
def test_the_thread_rests_if_it_slows_the_calls(beside, goes_on):
    watch = ahead._Watch()
    for _ in range(4):
        watch.add({"model": 0.01}, 1, overlapping=False)
    assert watch.allows
    for _ in range(15):
        watch.add({"model": beside}, 1, overlapping=True)
    assert watch.allows is goes_on


def test_only_our_own_code_may_run_ahead():
    spoil = vt.degradations
    own = [*spoil.imagenet_c().values(), *spoil.camera().values(), spoil.compose(spoil.jpeg, spoil.fog)]
    assert all(is_ours(Condition.of("any", degradation, degradation.strength(1))) for degradation in own)
    assert is_ours(vt.datasets.photos().resized(32)[0]._image)
    assert not is_ours(spoil.compose(spoil.jpeg, global_noise))
    assert not is_ours(vt.datasets.wrap([(np.zeros((4, 4), np.uint8), 0)]).resized(2)[0]._image)


def test_reading_ahead_leaves_the_warning_filters_alone():
    from visiontest.formats.decoding import _opened

    seen, path = [], vt.datasets.photos()[0]._image.args[0]

    def read():
        with _opened(path):
            seen.append(warnings.filters)

    thread = threading.Thread(target=read, name=THREAD_NAME)
    thread.start()
    thread.join()
    assert seen[0] is warnings.filters
