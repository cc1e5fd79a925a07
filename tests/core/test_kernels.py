"""Kernels run whatever the state of Numba's cache."""

import errno
import re
from pathlib import Path

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

import visiontest
from visiontest.core.kernels import kernel


@pytest.fixture
def adding(tmp_path, monkeypatch):
    """Define a kernel afresh, as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def define(amount=1):
        (path := tmp_path / "adding.py").write_text(f"def add(x):\n    return x + {amount}\n")
        exec(compile(path.read_text(), path, "exec"), names := {"__name__": "builtins"})
        return names["add"]

    return define


def hits(function):
    compiled = kernel()(function)
    assert compiled(1) == function(1)
    return compiled.stats.cache_hits.total()


def refusing(number):
    def refuse(*_, **__):
        raise OSError(number, "refused")

    return refuse


def test_no_writable_folder(adding, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", refusing(errno.EROFS))
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(adding())
    assert kernel()(adding())(1) == 2


def test_a_full_disk_neither_fails_nor_revives_older_code(adding, monkeypatch):
    hits(adding(1))
    newer = adding(1000)
    with monkeypatch.context() as full:
        full.setattr(IndexDataCacheFile, "_save_data", refusing(errno.ENOSPC))
        assert hits(newer) == 0
    assert hits(newer) == 0


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cut_off_file_is_written_again(adding, tmp_path, suffix):
    add = adding()
    assert [hits(add), hits(add)] == [0, 1]
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:30])
    assert [hits(add), hits(add)] == [0, 1]


def test_no_kernel_asks_numba_for_a_cache_itself():
    sources = Path(visiontest.__file__).parent.rglob("*.py")
    asking = [path.name for path in sources if re.search(r"jit\([^)]*cache=True", path.read_text("utf-8"))]
    assert asking == ["kernels.py"]
