"""Outputs are copied and checked in any container, and a verdict says where they cannot be relied on."""

import collections
import dataclasses
import itertools
import types

import numpy as np
import pytest
import toy

import visiontest as vt


class Tensor:
    """As much of PyTorch's tensor as the product relies on. Like the real one, it gives NumPy no bfloat16."""

    def __init__(self, values, dtype="torch.bfloat16"):
        self.values, self.dtype = values, dtype

    def detach(self):
        return self

    cpu = detach

    def float(self):
        return Tensor(self.values, "torch.float32")

    def numpy(self):
        if "bfloat" in self.dtype:
            raise TypeError("Got unsupported ScalarType BFloat16")
        return self.values


Pair = collections.namedtuple("Pair", "mask name")


@dataclasses.dataclass(frozen=True, slots=True)
class Prediction:
    mask: object


CONTAINERS = {
    "ordered dict": (lambda mask: collections.OrderedDict(mask=mask), lambda out: out["mask"]),
    "named tuple": (lambda mask: Pair(mask, "a"), lambda out: out.mask),
    "dataclass": (Prediction, lambda out: out.mask),
    "nested": (lambda mask: [types.SimpleNamespace(all={"a": (mask,)})], lambda out: out[0].all["a"][0]),
}
each_container = pytest.mark.parametrize(("wrap", "unwrap"), CONTAINERS.values(), ids=CONTAINERS)


def outputs(algorithm, count=6):
    return vt.Runner({"a": algorithm}).map(
        lambda callers, item: callers["a"](item.image, item=item).output, toy.squares(count)
    )


@each_container
def test_a_reused_buffer_is_copied_and_nan_is_found(wrap, unwrap):
    buffer = np.zeros(2)

    def reusing(image):
        buffer[:] = image.max()
        return wrap(Tensor(buffer))

    found = outputs(reusing)
    assert [unwrap(output).sum() for output in found] == [0, 2, 4, 6, 8, 10]
    assert type(found[0]) is type(wrap(0))
    assert unwrap(found[1]).detach().cpu().numpy().tolist() == [1, 1]
    with pytest.raises(vt.AlgorithmError, match="returned NaN"):
        outputs(lambda image: wrap(Tensor(np.full(2, np.nan))))


def test_the_metrics_take_tensors():
    mask = np.eye(8)
    assert vt.metrics.iou(Tensor(mask), Tensor(mask)) == vt.metrics.ssim(Tensor(mask), mask) == 1
    assert vt.metrics.repeatability(Tensor(np.eye(2)), np.eye(2)) == 1


@each_container
def test_a_cached_run_repeats_a_few_calls(own_cache, wrap, unwrap):
    calls = []

    def run(key, add=0):
        calls.clear()
        algorithm = vt.Algorithm(lambda image: calls.append(1) or wrap(Tensor(image[0] + add)), cache_key=key)
        return [unwrap(output)[0] for output in outputs(algorithm, 20)]

    assert run("v1") == run("v1") == list(range(20))
    assert 3 <= len(calls) <= 5
    with pytest.raises(vt.InputError, match="no longer gives the output that is kept under cache_key='v1'"):
        run("v1", add=1)
    assert run("v2", add=1) == list(range(1, 21))


def test_a_cache_key_resumes_an_interrupted_run_and_mends_a_damaged_entry(own_cache):
    calls = []

    def interrupted(image):
        calls.append(int(image.max()))
        if len(calls) == 11:
            raise KeyboardInterrupt
        return image.max()

    with pytest.raises(KeyboardInterrupt):
        outputs(vt.Algorithm(interrupted, cache_key="v1"), 12)
    damaged = next(own_cache.rglob("*.npz"))
    damaged.write_bytes(damaged.read_bytes()[:100])
    assert outputs(vt.Algorithm(interrupted, cache_key="v1"), 12) == list(range(12))
    # The two that were left, the damaged one, three checks, and one that looks for a memory.
    assert len(calls) - 11 == 2 + 1 + 3 + 1


def test_the_verdict_says_that_outputs_are_cached(own_cache, tmp_path):
    toy.run({"mine": vt.Algorithm(toy.brightness, cache_key="v1"), "other": toy.brightness}).save(tmp_path / "r.json")
    result = vt.load_result(tmp_path / "r.json")
    for name in result.algorithms:
        with pytest.raises(AssertionError) as failure:
            vt.assert_recognition_rate(result.select(algorithm=name), 0.9)
        assert ("outputs of 'mine' are reused under cache_key='v1'" in str(failure.value)) == (name == "mine")


@pytest.mark.filterwarnings("error")
def test_answers_that_depend_on_earlier_calls_are_reported():
    seen, rounding = [], itertools.count()

    def smoothing(image):
        seen.append(image.mean())
        return np.mean(seen[-2:])

    result = toy.run({"smoothing": smoothing, "gpu": lambda image: image.mean() * (1 + 1e-7 * next(rounding))})
    vt.assert_recognition_rate(result.select(algorithm="gpu"), 0.2)
    with pytest.warns(UserWarning, match="'smoothing' gave another answer .* depend on earlier calls"):
        vt.assert_recognition_rate(result.select(algorithm="smoothing"), 0.2)


def test_an_outer_option_wins_even_at_its_default():
    inner = vt.Algorithm(toy.brightness, on_error="count", timeout=5, channels="bgr").bind(a=1)
    outer = vt.Algorithm(inner, on_error="raise", timeout=None)
    assert (outer.on_error, outer.timeout, outer.channels, outer.fn, outer._bound) == (
        "raise",
        None,
        "bgr",
        toy.brightness,
        {"a": 1},
    )
