import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info

import visiontest as vt


def blas_threads(*_):
    np.ones((2, 2)) @ np.ones((2, 2))
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


@pytest.mark.parametrize("isolate", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_each_algorithm_has_its_own_threads(isolate):
    before = blas_threads()
    algorithms = {str(count): vt.Algorithm(blas_threads, threads=count, isolate=isolate) for count in (2, 1, "all")}

    def work(callers, task):
        return [caller(0, item="a").output for caller in callers.values()], blas_threads()

    assert vt.Runner(algorithms).map(work, [0]) == [([2, 1, joblib.cpu_count(only_physical_cores=True)], 1)]
    assert blas_threads() == before


def test_a_model_with_all_threads_gets_no_workers():
    assert vt.Runner(vt.Algorithm(abs, threads="all"), jobs=-1)._workers(None, 100) == 0


@pytest.mark.parametrize("threads", [0, -1, 1.5, "many", True, None])
def test_threads_are_a_count(threads):
    with pytest.raises(vt.InputError, match="is no count"):
        vt.Algorithm(abs, threads=threads)
