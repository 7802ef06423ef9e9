"""A fused function's gradient, down each of its paths, with each allocation failing in turn."""

import functools

import numpy as np
import pytest

import pyslice as ps
from pyslice._fusion import gradients
from tests.robustness.child import isolated
from tests.robustness.growth import leaks, traced_memory
from tests.robustness.test_allocation import (
    FailingBuffers,
    fail_each,
    needs_hooks,
    run_failing_objects,
)


def gradient(function, shape):
    """It is traced beforehand, since CPython 3.11 crashes if it cannot make a dict's iterator."""
    g = ps.fuse(function)
    tapes = g._trace_shapes([shape], {})
    return functools.partial(gradients.gradient, tapes, np.ones(g.shape(shape), "f4"))


CALLS = {
    "gaps": gradient(lambda x: x[1:, 5:-5].T, (4, 90)),
    "many regions": gradient(lambda x: x.T.reshape(x.shape).T[::2], (3, 4, 5)),
    "two passes": gradient(lambda x: x.T.reshape(x.shape).T.reshape(x.shape).T, (41, 37)),
    "tiles": gradient(lambda x: x[:, None].repeat(2, 1), (50,)),
    "shares": gradient(lambda x: x.repeat(2**20), (1,)),
    "a transposed sum": gradient(lambda x: x.T.repeat(2, 0), (40, 4000)),
}


@needs_hooks
@isolated
def test_failed_allocations():
    for name, call in CALLS.items():
        assert fail_each(call, run_failing_objects) > 0, name


@isolated
def test_failed_buffers():
    buffers = FailingBuffers()
    for name, call in CALLS.items():
        assert fail_each(call, buffers.run, 4) > 0, name


@needs_hooks
@pytest.mark.external
@isolated
def test_failed_allocations_leak_nothing():
    with traced_memory():
        for name, call in CALLS.items():
            assert not leaks(functools.partial(fail_each, call, run_failing_objects, 12), 8), name
