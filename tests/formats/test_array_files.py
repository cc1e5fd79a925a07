"""A `.npy` or `.mat` file is judged by its header, before its values take any memory."""

import base64
import io
import math
import zlib

import numpy as np
import pytest
from scipy.io import savemat

import visiontest as vt
from visiontest.formats.images import read_map
from visiontest.gates.properties.spelling import as_array


def header(shape, dtype="|u1"):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
    return file.getvalue()


@pytest.mark.parametrize(("shape", "noun"), [((40, 30), "pixels"), ((1, 40, 30), "pixels"), ((20, 20, 11), "values")])
@pytest.mark.parametrize("name", ["big.npy", "big.mat"])
def test_an_array_over_the_limit(tmp_path, monkeypatch, name, shape, noun):
    monkeypatch.setattr("visiontest.formats.raster.MAX_PIXELS", 1000)
    monkeypatch.setattr("visiontest.formats.raster.MAX_VALUES", 4000)
    np.save(tmp_path / "big.npy", np.zeros(shape))
    savemat(tmp_path / "big.mat", {"map": np.zeros(shape)}, do_compression=True)
    with pytest.raises(vt.InputError, match=f"{name} claims {math.prod(shape):,} {noun}.*smaller copy"):
        read_map(tmp_path / name)


def test_a_header_that_claims_more_than_there_is(tmp_path):
    content = header((10**7, 10**7), "<f8") + bytes(64)
    (path := tmp_path / "a.npy").write_bytes(content)
    with pytest.raises(vt.InputError, match=r"a\.npy"):
        read_map(path)
    with pytest.raises(vt.InputError, match=r"a\.npy"):
        vt.evaluate.retrieval(path, ["a", "a", "b", "b"])
    with pytest.raises(vt.InputError, match="claims 800,000,000,000,000 bytes"):
        as_array(base64.b64encode(zlib.compress(content)).decode())


def test_vectors_over_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("visiontest.tasks.retrieval.matrix_runs.MAX_DECLARED_COUNT", 10)
    np.save(tmp_path / "big.npy", np.full((4, 11), np.nan))
    with pytest.raises(vt.InputError, match=r"big\.npy has the shape \(4, 11\), over the limit"):
        vt.evaluate.retrieval(vt.Embeddings(tmp_path / "big.npy"), ["a", "a", "b", "b"])
