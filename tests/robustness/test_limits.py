"""Input past a stated limit is refused before memory is spent on it."""

import itertools
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import pyslice as ps
from tests.robustness.child import isolated, linux_only

PIECES = 2**24
SCALAR = np.zeros(())
LONG = np.broadcast_to(np.int64(1), (PIECES + 1,))
VAST = np.broadcast_to(np.int64(1), (2**50,))
OP = ps.index[...]

PAST_A_LIMIT = {
    "entries": lambda: ps.strided_slice(SCALAR, [0] * 129, [0] * 129),
    "entries in a range": lambda: ps.onnx.Slice(range(2**50), range(2**50)),
    "entries in an array": lambda: ps.slice(SCALAR, VAST, VAST),
    "entries in an index": lambda: ps.index[(None,) * 129],
    "entries in text": lambda: ps.index["0," * 10**4],
    "bits": lambda: ps.tf.StridedSlice([], [], begin_mask=VAST),
    "rank": lambda: OP.plan((1,) * 65),
    "rank of a result": lambda: ps.index[(None,) * 65].plan(()),
    "rank in a range": lambda: OP.plan(range(2**50)),
    "rank of a gradient": lambda: OP.grad(SCALAR, VAST),
    "rank in inference": lambda: OP.shape(range(2**50)),
    "rank in inference, in an array": lambda: OP.shape(VAST),
    "rank in reasoning": lambda: ps.equivalent(OP, OP, range(2**50)),
    "rank in translation": lambda: OP.to("tf", range(2**50)),
    "rank in explain": lambda: OP.explain(range(2**50)),
    "sizes": lambda: ps.split_v(LONG, LONG),
    "sizes in a range": lambda: ps.numpy.Split(range(2**50)),
    "pieces": lambda: ps.numpy.ArraySplit(PIECES + 1)(LONG),
    "pieces by length": lambda: ps.torch.Unbind()(LONG, copy=True),
    "pieces' shapes": lambda: ps.torch.Split(1).shape((2**62,)),
    "pieces' named shapes": lambda: ps.torch.Split(1).shape((2**62, "n")),
    "pieces' plans": lambda: ps.tf.Unpack().plan(LONG.shape),
    "pieces' gradient": lambda: ps.tf.Unpack().grad([None], VAST.shape, dtype=float),
    "ops in a chain": lambda: ps.Chain(itertools.repeat(OP)),
}


def cap_memory(more_bytes):
    import resource

    pages = int(Path("/proc/self/statm").read_text().split()[0])
    cap = pages * resource.getpagesize() + more_bytes
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


@linux_only
@isolated
def test_refusal_is_immediate():
    # Loading the lazy modules is no part of a refusal's cost.
    OP.to("tf", ("n",)), OP.explain(("n",)), ps.equivalent(OP, OP, ("n",))
    cap_memory(100 << 20)  # less than a list of PIECES pointers
    tracemalloc.start()
    for name, call in PAST_A_LIMIT.items():
        print(name, flush=True)
        tracemalloc.clear_traces()
        with pytest.raises(ps.SliceError) as refusal:
            call()
        assert refusal.value.code == "limit_exceeded"
        assert tracemalloc.get_traced_memory()[1] < 4 << 20


def test_the_limits_themselves_are_allowed():
    assert ps.index[(0, None) * 64].shape((2,) * 64) == (1,) * 64
    assert ps.Chain([ps.index[1:]] * 2**16).shape((2**62,)) == (2**62 - 2**16,)


@pytest.mark.external
def test_the_most_pieces_are_allowed():
    shapes = ps.tf.Unpack().shape((PIECES,))
    assert shapes.count(()) == len(shapes) == PIECES
