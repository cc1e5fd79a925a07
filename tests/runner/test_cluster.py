"""A real Dask scheduler and two workers, on loopback."""

import importlib
import os
import socket
import subprocess
import sys

import pytest
from PIL import Image

import visiontest as vt
from visiontest.base.run import Run, use_run
from visiontest.base.settings import Settings

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address. Its workers refuse to open the client's images, as if they were on another machine."""
    address = f"tcp://127.0.0.1:{free_port()}"
    (tmp_path / "elsewhere.py").write_text(
        "import sys\n"
        "def refuse(event, arguments):\n"
        "    if event == 'open' and 'client-disk' in str(arguments[0]):\n"
        "        raise FileNotFoundError(arguments[0])\n"
        "sys.addaudithook(refuse)\n"
    )
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    dask = [sys.executable, "-m", "dask"]
    commands = [[*dask, "scheduler", "--host", address, *local]]
    commands += [
        [*dask, "worker", address, "--host", "127.0.0.1", "--no-nanny", "--preload", "elsewhere.py", *local]
    ] * 2
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen(command, cwd=tmp_path, **quiet) for command in commands]
    try:
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


TEST = """
import os, pathlib, numpy as np, visiontest as vt
from skimage.filters import gaussian

def denoise(image):
    if os.getpid() == int(pathlib.Path({victim!r}).read_text()):
        calls = pathlib.Path({victim!r} + ".calls")
        calls.write_text(calls.read_text() + "." if calls.exists() else ".")
        if len(calls.read_text()) == 5:
            os.kill(os.getpid(), 9)
    return gaussian(image, 1, channel_axis=-1 if image.ndim == 3 else None)

def test_it():
    spread = vt.Metric(lambda output, case: float(np.std(output)), better="lower")
    result = vt.evaluate.sweep(
        denoise, vt.datasets.folder("client-disk"), degradations=["gaussian_noise"], metrics={{"spread": spread}}
    )
    vt.assert_no_regression(result, tolerance=0, item_tolerance=0)
    result.save(os.environ["SAVE_AS"])
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_identical_numbers_with_a_worker_killed_midway(project, cluster, monkeypatch):
    address, workers = cluster
    for item in vt.datasets.photos():
        for corner in (0, 100, 200):
            (project.path / "client-disk").mkdir(exist_ok=True)
            crop = item.image[corner : corner + 100, corner : corner + 100]
            Image.fromarray(crop).save(project.path / "client-disk" / f"{item.id}-{corner}.png")
    (victim := project.path / "victim").write_text(str(workers[0].pid))
    project.makepyfile(TEST.format(victim=str(victim)))
    monkeypatch.setenv("SAVE_AS", "here.json")
    project.runpytest_subprocess("--vision-update-baselines", "--vision-jobs=1").assert_outcomes(passed=1)
    monkeypatch.setenv("SAVE_AS", "there.json")
    project.runpytest_subprocess(f"--vision-scheduler={address}").assert_outcomes(passed=1)
    assert [worker.poll() for worker in workers] == [-9, None]
    here, there = (vt.load_result(project.path / name).to_pandas(per_item=True) for name in ("here.json", "there.json"))
    assert here[here.metric != "seconds"].equals(there[there.metric != "seconds"])


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_state_travels_and_losing_the_last_worker_fails_the_test(cluster, tmp_path, monkeypatch):
    address, _ = cluster
    (tmp_path / "shared_settings.py").write_text("LEVEL = 0\ndef level(image): return LEVEL")  # beside the workers too
    monkeypatch.syspath_prepend(tmp_path)
    settings, main = importlib.import_module("shared_settings"), os.getpid()
    monkeypatch.setitem(sys.modules, "shared_settings", settings)
    monkeypatch.setattr(settings, "LEVEL", 7)
    monkeypatch.setattr("visiontest.runner.pools.WORKER_WAIT_SECONDS", 2)

    def run(algorithm):
        with use_run(Run(settings=Settings(scheduler=address))):
            return vt.Runner({"a": algorithm}).map(lambda callers, task: callers["a"](0, item="a").output, range(6))

    assert run(settings.level) == [7] * 6
    with pytest.raises(vt.AlgorithmError, match="lost its last worker, and none came back within 2 s"):
        run(lambda image: 0 if os.getpid() == main else os.kill(os.getpid(), 9))
