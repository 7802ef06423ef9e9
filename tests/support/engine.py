"""These fixtures run a test on each instruction set, and down the paths of large arrays."""

import random

import pytest

import pyslice as ps
from pyslice import _pyslice


@pytest.fixture(autouse=True)
def restored_settings():
    isa, threads, limit = _pyslice.get_isa(), ps.get_num_threads(), ps.get_cache_limit()
    yield
    _pyslice.force_large_paths(0)
    _pyslice.set_isa(isa)
    ps.set_num_threads(threads)
    ps.set_cache_limit(limit)


@pytest.fixture(params=_pyslice.list_isas())
def isa(request):
    _pyslice.set_isa(request.param)


@pytest.fixture(params=[(0, False), (64, False), (512, True), (4096, True)], ids=str)
def path(request):
    _pyslice.force_large_paths(*request.param)
    ps.set_num_threads(3)
    return random.Random(request.param[0])
