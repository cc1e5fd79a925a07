"""The code that is scored is the code that the test holds, in whichever process it runs."""

import contextlib
import importlib
import json
import os
import sys
import textwrap
import time
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import toy

import visiontest as vt
from visiontest.base import user_code
from visiontest.base.run import Recorder, Run, use_run
from visiontest.runner.invoke import Seconds

LIBRARY = """
import dataclasses, enum, functools, os, sqlite3, threading, types, warnings
import numpy as np

CONFIG = types.SimpleNamespace(offset=0)
WEIGHTS = np.zeros(3)
MODEL = None
LOCK = threading.Lock()
UNSET = object()

class Mode(enum.Enum):
    FAST = 0

@dataclasses.dataclass
class Net:
    layers: list = dataclasses.field(default_factory=list)
    bias = 0

    def forward(self):
        return self.bias + Mode.FAST.value

    @functools.cached_property
    def size(self):
        return len(self.layers)

def step(extra=UNSET):
    return 0 if extra is UNSET else extra

def predict(image):
    from mylib import late
    with LOCK:
        return CONFIG.offset + WEIGHTS.sum() + (MODEL or 0) + Net().forward() + step() + late.VALUE + np.size([])

def warns(image):
    warnings.warn("old", DeprecationWarning)
    return 0

def pid(image):
    return os.getpid()
"""


@pytest.fixture
def mylib(tmp_path, monkeypatch):
    """A package of the user's, freshly imported."""
    (folder := tmp_path / "mylib").mkdir()
    (folder / "__init__.py").write_text("from mylib.model import *")
    (folder / "model.py").write_text(LIBRARY)
    (folder / "late.py").write_text("VALUE = 0")
    (folder / "native.py").write_text(
        textwrap.dedent("""
        import sqlite3
        AT_IMPORT, LOADED = sqlite3.connect(":memory:"), None
        def made_at_import(image): return AT_IMPORT.total_changes
        def loaded_by_test(image): return -1 if LOADED is None else LOADED.total_changes
        def independent(image): return 7
        """)
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("mylib.model")
    if native := sys.modules.get("mylib.native"):
        for connection in filter(None, (native.AT_IMPORT, native.LOADED)):
            connection.close()
    for name in [name for name in sys.modules if name.partition(".")[0] == "mylib"]:
        del sys.modules[name]


def answers(algorithm, **options):
    """The outputs, and whether any came from another process."""

    def work(callers, item):
        return callers["a"](item.image, item=item).output, Seconds(os.getpid())

    with use_run(Run()):  # the plugin keeps a test with the fixture monkeypatch in its own process
        found = vt.Runner({"a": algorithm}, **options).map(work, toy.squares(6))
    return {output for output, _ in found}, any(pid != os.getpid() for _, pid in found)


def as_wrapper(function):
    import functools

    return functools.wraps(function)(lambda: 16)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("where", ["workers", "isolated"])
def test_every_sort_of_state_travels_and_is_gone_in_the_next_test(mylib, where):
    """Each change adds its own power of two."""

    def run():
        if where == "workers":
            outputs, elsewhere = answers(mylib.predict, jobs=2)
            assert elsewhere
            return outputs
        return answers(vt.Algorithm(mylib.predict, isolate=True))[0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mylib.CONFIG, "offset", 1)
        patch.setattr(mylib, "WEIGHTS", np.array([2.0]))
        patch.setattr(mylib, "MODEL", 4)
        patch.setattr(mylib.Net, "bias", 8)
        patch.setattr(mylib, "step", as_wrapper(mylib.step))
        patch.setattr("mylib.late.VALUE", 32)
        patch.setattr(np, "size", lambda values, size=np.size: 64 if values.__class__ is list else size(values))
        patch.setattr(mylib.Net, "forward", lambda self: self.bias + 128)
        assert run() == {255}
    assert run() == {0}


@pytest.mark.filterwarnings("error:old:DeprecationWarning")
def test_warning_filters_travel(mylib):
    with pytest.raises(vt.AlgorithmError, match="raised DeprecationWarning"):
        answers(vt.Algorithm(mylib.warns, isolate=True))


@pytest.mark.slow
def test_a_mock_cannot_travel(mylib):
    with mock.patch.object(mylib, "step", return_value=5):
        with pytest.warns(RuntimeWarning, match=r"one process.*mylib\.model\.step"):
            assert answers(mylib.predict, jobs=2) == ({5}, False)
        with pytest.raises(vt.InputError, match=r"cannot be sent there \(mylib\.model\.step"):
            answers(vt.Algorithm.from_factory(lambda: mylib.predict, timeout=60))


@pytest.mark.slow
def test_what_cannot_travel_matters_only_to_the_code_that_uses_it(mylib):
    import sqlite3

    native = importlib.import_module("mylib.native")
    native.LOADED = sqlite3.connect(":memory:")
    with pytest.warns(RuntimeWarning, match=r"one process.*native\.LOADED"):
        assert answers(native.loaded_by_test, jobs=2) == ({0}, False)
    with pytest.raises(vt.InputError, match=r"native\.LOADED"):
        answers(vt.Algorithm(native.loaded_by_test, isolate=True))
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        assert answers(native.independent, jobs=2) == ({7}, True)
        assert answers(vt.Algorithm.from_factory(lambda: native.made_at_import, isolate=True))[0] == {0}
    with pytest.warns(RuntimeWarning, match=r"native\.AT_IMPORT.*fresh import"):
        assert answers(vt.Algorithm(native.made_at_import, isolate=True))[0] == {0}
    user_code.remember_bindings()
    native.AT_IMPORT, native.LOADED = native.LOADED, native.AT_IMPORT
    with pytest.raises(vt.InputError, match=r"native\.AT_IMPORT"):
        answers(vt.Algorithm(native.made_at_import, isolate=True))


def test_unasked_only_factories_and_built_in_algorithms_go_to_workers(monkeypatch):
    monkeypatch.setattr("visiontest.runner.runner._Pace.worth", lambda *_: True)
    monkeypatch.setattr("visiontest.runner.runner._cores", lambda: 64)
    monkeypatch.setattr("visiontest.runner.runner._WORTH_SAYING_SECONDS", -9)
    spread, advice = [], []
    monkeypatch.setattr("visiontest.runner.pools.on_this_machine", lambda *_: spread.append(1) or 1 / 0)
    own_metric = vt.Metric(lambda output, case: 1, better="higher")

    def goes_to_workers(algorithm, metrics="psnr"):
        spread.clear()
        recorder = mock.Mock(wraps=Recorder(), advice=advice.append)
        with use_run(Run(recorder=recorder)), contextlib.suppress(ZeroDivisionError):
            vt.evaluate.sweep(algorithm, toy.squares(8), metrics={"m": metrics}, degradations="fog", severities=1)
        return bool(spread)

    assert goes_to_workers(vt.Algorithm.from_factory(lambda: np.copy))
    assert goes_to_workers(vt.algorithms.canny())
    assert not advice
    assert not goes_to_workers(lambda image: image)
    assert not goes_to_workers(np.copy)
    assert not goes_to_workers(vt.algorithms.canny(), own_metric)
    assert [text.partition(" ")[0] for text in advice] == ["--vision-jobs=64"] * 3


def test_a_package_is_the_users_if_it_was_installed_from_a_folder(tmp_path, monkeypatch):
    site = tmp_path / ".local" / "site-packages"
    origins = {
        "from_folder": ("pip", {"dir_info": {}}),
        "from_index": ("pip", None),
        "from_conda": ("conda", {"dir_info": {}}),
    }
    for name, (installer, origin) in origins.items():
        (record := site / f"{name}-1.dist-info").mkdir(parents=True)
        (site / f"{name}.py").write_text("")
        for file, text in {"METADATA": f"Name: {name}", "RECORD": f"{name}.py,,", "INSTALLER": installer}.items():
            (record / file).write_text(text)
        if origin:
            (record / "direct_url.json").write_text(json.dumps({"url": "file:///project", **origin}))
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(user_code, "_installed_from_here", user_code._installed_from_here.__wrapped__)
    for name in origins:
        monkeypatch.setitem(sys.modules, name, importlib.import_module(name))
    assert [name for name in [*origins, "numpy", "json", "toy", "visiontest.core"] if user_code.is_users(name)] == [
        "from_folder",
        "toy",
    ]


@pytest.mark.parametrize("isolate", [False, True])
def test_a_library_first_imported_by_load_is_seeded_and_limited(pytester, isolate):
    pytest.importorskip("cv2")
    script = f"""
        import sys, numpy as np, visiontest as vt
        if sys.argv[1] == "early":
            import cv2

        def load():
            import cv2
            weight = cv2.randu(np.zeros(1), 0, 1).item()
            return lambda image: (weight, cv2.getNumThreads())

        runner = vt.Runner(vt.Algorithm.from_factory(load, isolate={isolate}), seed=5)
        print(runner.map(lambda callers, task: callers["load"](0, item="a").output, [0]))
        """
    file = pytester.makepyfile(script=script)
    early, late = (pytester.run(sys.executable, file, when).outlines for when in ("early", "late"))
    assert early == late
    assert early[0].endswith(", 1)]")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("number", [15, 9], ids=["SIGTERM", "SIGKILL"])
def test_nothing_outlives_the_main_process(tmp_path, number):
    """Workers, an isolated algorithm and a program's own child, all busy in code that never returns."""
    import subprocess

    import psutil

    script = f"""
        import ctypes, os, threading, numpy as np, visiontest as vt
        main = os.getpid()

        def stuck(image):
            if os.getpid() != main:
                open(f"{tmp_path}/{{os.getpid()}}", "w").close()
                ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock
            return 0

        def run(algorithm, **options):
            work = lambda callers, task: callers["a"](np.zeros((2, 2), np.uint8), item="a").output
            threading.Thread(target=vt.Runner({{"a": algorithm}}, **options).map, args=(work, range(16))).start()

        run(stuck, jobs=2)
        run(vt.Algorithm(stuck, isolate=True))
        run(vt.Command(["sh", "-c", "touch {tmp_path}/$$; sleep 600; echo {{input}}"]))
        threading.Event().wait()
        """
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(script)], stderr=subprocess.DEVNULL) as process:
        while len(list(tmp_path.iterdir())) < 4 and process.poll() is None:
            time.sleep(0.1)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
    alive = [child for child in psutil.wait_procs(family, timeout=20)[1] if child.status() != psutil.STATUS_ZOMBIE]
    for child in alive:
        child.kill()
    assert (len(family) > 4, alive) == (True, [])


@pytest.mark.slow
def test_an_isolated_algorithm_says_that_a_filled_cache_stays_behind(mylib):
    Path(mylib.__file__).with_name("cached.py").write_text(
        "import functools\n"
        "@functools.cache\n"
        "def model():\n"
        "    return {'answer': 1}\n"
        "def predict(image):\n"
        "    return model()['answer']\n"
    )
    importlib.invalidate_caches()
    cached = importlib.import_module("mylib.cached")
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        assert answers(vt.Algorithm(cached.predict, isolate=True))[0] == {1}
    cached.model()["answer"] = 2
    with pytest.warns(RuntimeWarning, match=r"cached\.model.*fresh import"):
        answers(vt.Algorithm(cached.predict, isolate=True))
