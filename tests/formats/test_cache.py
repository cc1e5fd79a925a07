"""Trouble with the cache costs time, never a result; trouble with another file names it."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest

from visiontest.formats.atomic import replacing
from visiontest.formats.cache import cached

VALUES = np.arange(6)


def test_no_flipped_bit_changes_an_entry(own_cache):
    cached("kind", "key", lambda: VALUES)
    assert cached("kind", "key", lambda: None).tolist() == VALUES.tolist()
    (path,) = own_cache.rglob("*.npz")
    content = path.read_bytes()
    for at in range(len(content)):
        path.write_bytes(content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :])
        np.testing.assert_array_equal(cached("kind", "key", lambda: VALUES), VALUES, strict=True)


def test_a_cache_that_cannot_be_written(own_cache):
    own_cache.write_bytes(b"")
    assert [cached("kind", "key", lambda value=value: value) for value in (1, 2)] == [1, 2]


@pytest.mark.skipif(os.name == "nt", reason="Windows always has a folder for the user")
def test_a_user_without_a_home_leaves_nothing_behind(tmp_path, monkeypatch):
    def nobody(uid):
        raise KeyError(uid)

    for name in ("HOME", "XDG_CACHE_HOME", "VISIONTEST_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", nobody)
    monkeypatch.chdir(tmp_path)
    assert [cached("kind", "key", lambda value=value: value) for value in (1, 2)] == [1, 2]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EACCES])
def test_a_failed_write_names_the_file_and_keeps_the_old_one(tmp_path, number):
    def write(path: Path):
        with replacing(path) as scratch:
            scratch.write_text("half")
            raise OSError(number, os.strerror(number), None if number == errno.ENOSPC else str(scratch))

    (path := tmp_path / "baseline.json").write_text("old")
    with pytest.raises(OSError, match=rf"{os.strerror(number)}.*baseline\.json"):
        write(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
