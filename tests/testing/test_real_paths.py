"""Several default cases must take each path of the real frameworks' kernels.

Each condition restates, in our own words, how the named source file chooses a path. A case counts
only if its result has several elements, since a mistake could not show otherwise. A path that is
written once for each item size needs its cases at each of them.
"""

import collections
import functools
import itertools
import math
from functools import partial
from typing import NamedTuple

import pytest

import pyslice as ps
from pyslice.testing._objects import resolved
from tests.support.effort import EFFORT

LEAST = 3
EACH, FLOATS = (1, 2, 4, 8), (2, 4)
THREADS = 8


class Move(NamedTuple):
    """A slice as a kernel sees it. Of a split, it is the first piece, with the sizes of all."""

    case: object
    item: int
    shape: tuple
    starts: tuple
    counts: tuple
    steps: tuple
    out: tuple
    axis: int
    sizes: tuple

    @classmethod
    def of(cls, case):
        plan = case.plans[0]
        axis = case.sketch.entries[0].axis % len(case.shape) if case.is_split else 0
        sizes = tuple(each.counts[axis] for each in case.plans)
        taken = plan.starts, plan.counts, plan.steps, plan.shape
        return cls(case, case.dtype.itemsize, case.shape, *taken, axis, sizes)

    @property
    def rank(self):
        return len(self.shape)

    @property
    def size(self):
        return math.prod(self.counts)

    @property
    def is_plain(self):
        return set(self.steps) == {1}

    @property
    def cut(self):
        """Return the axes that are not taken whole and in order."""
        axes = enumerate(zip(self.shape, self.counts, self.steps, strict=True))
        return [axis for axis, (length, count, step) in axes if count < length or step < 0]

    @property
    def run(self):
        """Return how many neighbouring elements are taken at a time."""
        last = max(self.cut, default=0)
        return math.prod(self.counts[last if self.steps[last] == 1 else last + 1 :])

    @property
    def loops(self):
        """Return how many loops are left once the axes of count 1 are gone, and others joined."""
        pitches = (math.prod(self.shape[axis + 1 :]) for axis in range(self.rank))
        axes = zip(self.counts, self.steps, pitches, strict=True)
        kept = [(count, step * pitch) for count, step, pitch in axes if count > 1]
        return 1 + sum(a[1] != b[0] * b[1] for a, b in itertools.pairwise(kept))

    def row_bytes(self, axis=0):
        return math.prod(self.shape[axis + 1 :]) * self.item

    def kinds(self):
        return [entry.kind for entry in self.case.sketch.entries]


PATHS = {}
SLICE, STRIDED, SPLIT = ps.onnx.Slice, ps.tf.StridedSlice, ps.onnx.Split


def path(name, constructor, condition, items=(None,), **factors):
    """Register a path for each combination of the factors, which the condition gets by name."""
    for values in itertools.product(*factors.values()):
        chosen = dict(zip(factors, values, strict=True))
        row = f"{name} {chosen or ''}", partial(condition, **chosen), items
        PATHS.setdefault(constructor, []).append(row)


def pack_of(count):
    return next(pack for pack in (16, 8, 4, 1) if count % pack == 0)


# TensorFlow: strided_slice_op.cc, ops_util.h, split_v_op.cc, and Eigen's TensorMorphing.h.
path("TF: only a reshape", STRIDED, lambda m: not m.cut and m.out != m.shape)
path(
    "TF: aligned rows share the buffer",
    STRIDED,
    lambda m: m.cut == [0] and m.is_plain and m.rank > 1 and m.row_bytes() % 64 == 0,
    FLOATS,
)
path(
    "TF: an aligned part of a vector shares the buffer",
    STRIDED,
    lambda m: (
        m.rank == 1
        and m.cut
        and m.is_plain
        and m.starts[0] * m.item % 64 == m.size * m.item % 64 == 0
    ),
)
path(
    "TF: a matrix is copied by rows",
    STRIDED,
    lambda m, reshapes: (
        m.rank == len(m.out) == 2
        and m.is_plain
        and 1 in m.cut
        and ("new_axis_mask" in m.kinds()) == reshapes
    ),
    reshapes=(False, True),
)
path(
    "TF: a slice or its gradient, by rank",
    STRIDED,
    lambda m, rank, plain: m.rank == rank and m.cut and m.is_plain == plain,
    EACH,
    rank=range(1, 7),
    plain=(False, True),
)
path(
    "Eigen: runs are copied whole, or evaluated in blocks",
    ps.tf.Slice,
    lambda m, long, large: m.cut and (m.run > 2 * THREADS, m.size > 2**15) == (long, large),
    EACH,
    long=(False, True),
    large=(False, True),
)
path(
    "TF: aligned pieces share the buffer",
    ps.tf.SplitV,
    lambda m: m.axis == 0 and len(m.sizes) > 1 and m.row_bytes() % 64 == 0,
)
path(
    "TF: threads take a piece each",
    ps.tf.SplitV,
    lambda m: (n := len(m.sizes)) >= 4 and max(n, THREADS) * 2**12 <= m.case.size < n * 180 * 2**10,
    FLOATS,
)
path(
    "TF on a GPU: over 16 pieces take one launch",
    ps.tf.SplitV,
    lambda m, equal: len(m.sizes) > 16 and m.rank > 1 and (len(set(m.sizes)) == 1) == equal,
    equal=(False, True),
)

# onnxruntime: cpu/tensor/slice.cc and cuda/tensor/split.cc.
path(
    "onnxruntime: whole inner axes are joined",
    SLICE,
    lambda m, whole, step: m.cut and m.cut[-1] == m.rank - 1 - whole and m.steps[m.cut[-1]] == step,
    whole=range(5),
    step=(1, 2, -1),
)
path(
    "onnxruntime: the inner loop, by item size",
    SLICE,
    lambda m, step: m.rank > 2 and m.counts[-1] > 1 and m.steps[-1] == step,
    EACH,
    step=(1, 2, -1, -2),
)
path(
    "onnxruntime on a GPU: a table maps positions to pieces",
    SPLIT,
    lambda m, many: 0 in m.sizes[:-1] and m.axis > 0 and (len(m.sizes) > 8) == many,
    many=(False, True),
)

# XNNPACK: normalization.c.
path(
    "XNNPACK: an axis of count 1 joins the next",
    ps.tf.Slice,
    lambda m, axis, next_is_cut: (
        m.rank > axis + 1
        and m.counts[axis] == 1
        and m.starts[axis]
        and (axis + 1 in m.cut) == next_is_cut
    ),
    axis=range(5),
    next_is_cut=(False, True),
)
path("XNNPACK: a loop nest by depth", ps.tf.Slice, lambda m, n: m.loops == n, n=range(1, 7))

# PyTorch: cpu/IndexKernel.cpp.
path(
    "PyTorch: rows are mirrored three vectors at a time",
    ps.torch.Flip,
    lambda m: m.loops > 1 and m.steps[-1] < 0 and m.counts[-1] >= 32 + 3 * 32 // m.item,
    EACH,
)
path(
    "PyTorch: whole rows change places",
    ps.torch.Flip,
    lambda m, threads: m.cut and m.run > 1 and (m.size > 2**15) == threads,
    EACH,
    threads=(False, True),
)

# OpenVINO: intel_cpu's strided_slice.cpp.
path(
    "OpenVINO: the outermost axis is sliced in place",
    ps.openvino.StridedSlice,
    lambda m: m.cut == [0] and m.is_plain and m.starts[0] and m.rank > 2 and not any(m.kinds()),
)
path(
    "OpenVINO: channels stay in blocks",
    ps.openvino.StridedSlice,
    lambda m, block, step, ragged: (
        m.rank == len(m.out) > 2
        and 1 in m.cut
        and m.shape[1] % block == 0
        and m.steps[1] == step
        and (step < 0 or (m.starts[1] % block == 0 and bool(m.counts[1] % block) == ragged))
    ),
    block=(8, 16),
    step=(1, -1),
    ragged=(False, True),
)
path(
    "OpenVINO: a step rules blocks out",
    ps.openvino.StridedSlice,
    lambda m, block: (
        m.rank > 2 and m.shape[1] % block == m.starts[1] % block == 0 and m.steps[1] > 1
    ),
    block=(8, 16),
)

# Paddle: slice_grad_kernel_impl.h.
path(
    "Paddle: a gradient that pads one axis is folded",
    ps.paddle.Slice,
    lambda m, rank, place: m.rank == rank and m.cut == [place % rank],
    rank=(4, 5, 6),
    place=(0, 1, 2, -2, -1),
)
path(
    "Paddle: a gradient restores the dropped axes",
    ps.paddle.Slice,
    lambda m, dropped: m.rank == 4 and len(m.out) == 4 - dropped,
    dropped=(1, 2, 3),
)

# ncnn: x86/crop_x86.cpp and x86/slice_x86.cpp. The outermost axis is the one in packs.
path(
    "ncnn: a crop keeps its packs",
    SLICE,
    lambda m, pack, rank: (
        m.rank == rank
        and m.is_plain
        and m.cut
        and pack_of(m.shape[0]) == pack_of(m.counts[0]) == pack
        and m.starts[0] % pack == 0
    ),
    pack=(4, 8, 16),
    rank=(1, 2, 3, 4),
)
path(
    "ncnn: a crop must unpack, for its start alone",
    SLICE,
    lambda m, pack: (
        m.rank > 1
        and m.is_plain
        and m.shape[0] % pack == m.counts[0] % pack == 0
        and m.starts[0] % pack
    ),
    FLOATS,
    pack=(4, 8, 16),
)
path(
    "ncnn: a piece is packed wider than the narrowest",
    SPLIT,
    lambda m, packs, rank: (
        (min(m.rank, 3), m.axis) == (rank, 0)
        and min(map(pack_of, m.sizes)) == packs[0]
        and packs[1] in map(pack_of, filter(None, m.sizes))
    ),
    FLOATS,
    packs=itertools.combinations((1, 4, 8, 16), 2),
    rank=(2, 3),
)

# MNN: CPURaster.cpp.
path(
    "MNN: packs of channels are moved as they are",
    SLICE,
    lambda m, step: (
        m.rank == 4
        and m.steps[1] == 1
        and m.starts[1] % 4 == m.counts[1] % 4 == 0
        and m.cut
        and m.steps[3] == step
    ),
    step=(1, 2),
)
path(
    "MNN: unpacking is fused into a slice of one image",
    SLICE,
    lambda m: m.rank > 3 and m.shape[0] == 1 and m.shape[1] % 4 == 0 and m.starts[1] % 4,
    FLOATS,
)
path(
    "MNN: threads share the outermost loop",
    SLICE,
    lambda m, few: m.size > 2**17 and m.loops > 1 and (m.counts[0] < THREADS) == few,
    few=(False, True),
)

# MLX: cpu/copy.cpp, metal/copy.cpp and common/slicing.cpp.
path(
    "MLX: up to three loops are written out, and others go in pairs",
    SLICE,
    lambda m, n, odd: m.loops == n and m.counts[-1] % 2 == odd,
    n=range(1, 6),
    odd=(0, 1),
)
path(
    "MLX: a view is dense, but not in order",
    SLICE,
    lambda m: m.counts == m.shape and m.rank > 1 and 0 < len(m.cut) < m.rank,
)

# ggml: ggml_compute_forward_dup_bytes in ggml-cpu/ops.cpp.
path(
    "ggml: threads share the rows of a view",
    SLICE,
    lambda m, dense: (
        m.rank == 4
        and m.cut
        and m.counts[2] > THREADS
        and m.counts[2] % THREADS
        and (m.steps[3] == 1) == dense
    ),
    FLOATS,
    dense=(False, True),
)

# Arm Compute Library: NEStridedSliceKernel.cpp.
path(
    "Arm: the shrunk axes renumber the others",
    ps.tflite.StridedSlice,
    lambda m, mask: (
        m.rank == 4 and [kind == "shrink_axis_mask" for kind in m.kinds()] == list(mask)
    ),
    mask=[mask for mask in itertools.product((False, True), repeat=4) if 0 < sum(mask) < 4],
)

# OpenCV: split.dispatch.cpp.
path(
    "OpenCV: pixels are split into planes",
    ps.tf.SplitV,
    lambda m, n: m.axis == m.rank - 1 and m.sizes == (1,) * n and m.size >= 32,
    EACH,
    n=(2, 3, 4),
)
path(
    "OpenCV: over four planes go in blocks of 1 KiB",
    ps.tf.SplitV,
    lambda m: (
        m.axis == m.rank - 1
        and set(m.sizes) == {1}
        and len(m.sizes) > 4
        and m.case.size * m.item > 1024
    ),
    EACH,
)


@pytest.mark.sweep
@pytest.mark.parametrize("constructor", PATHS, ids=lambda op: f"{op.dialect}.{op.name}")
def test_several_default_cases_take_each_path(constructor):
    @functools.cache
    def paths_of(case):
        move = Move.of(case)
        taken = [(name, items) for name, holds, items in PATHS[constructor] if holds(move)]
        return [(name, move.item if any(items) else None) for name, items in taken]

    wanted = [(name, item) for name, _, items in PATHS[constructor] for item in items]
    for seed in range(2 * EFFORT):
        cases = map(resolved, ps.testing.cases(constructor, seed=seed))
        shown = (case for case in cases if case.shape and case.result_size > 1)
        counts = collections.Counter(key for case in shown for key in paths_of(case))
        assert {key: counts[key] for key in wanted if counts[key] < LEAST} == {}
