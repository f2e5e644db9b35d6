"""Sharing NumPy work among the cores."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from eigenphrase.parallel import map_on_cores


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_results_keep_their_order_also_when_calls_are_nested():
    def total(count):
        return sum(map_on_cores(np.square, range(count)))

    assert list(map_on_cores(total, range(40))) == [sum(n * n for n in range(count)) for count in range(40)]


def test_blas_has_one_thread_meanwhile_and_gets_its_own_back_after_an_error():
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with pytest.raises(ZeroDivisionError):
            list(map_on_cores(lambda n: 1 / (n - 20), range(40)))
        assert blas_threads() == before
        assert set().union(*map_on_cores(blas_threads, range(16))) <= {1}
