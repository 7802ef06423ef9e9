"""A differential fuzzer against NumPy, which knows where the C kernels change path.

python -m tests.testing.tuned.fuzz [TRIALS]  # tries every twin, then every witness
"""

import functools
import itertools
import math
import random
import sys
import tempfile

import numpy as np

import pyslice as ps

from . import children
from .library import build
from .registry import DEFECTS, TWINS
from .trials import SPLITS, Trial, dirty

DTYPES = ["float32", "float16", "int64", "int32", "uint8", "uint8"]
OTHER_DTYPES = ["complex64", "complex128", "int16"]
LAYOUTS = ["transposed", "strided", "reversed", "broadcast", "unaligned"]
STEPS = [1, 1, 1, -1, -1, -1, 2, 2, 3, 4, 5, -2, -3]
FAR = 2**63 - 1


def draw_shape(rng, least_rank):
    size = (
        2
        ** rng.choices([rng.uniform(0, 8), rng.uniform(6, 14), rng.uniform(17, 20)], [8, 31, 1])[0]
    )
    rank = max(rng.choice([0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6]), least_rank)
    shape = []
    for left in range(rank, 0, -1):
        length = size if left == 1 else size ** (rng.uniform(0.3, 1.7) / left)
        length = rng.randint(1, 4) if left > 1 and rng.random() < 0.4 else max(int(length), 1)
        if rng.random() < 0.2:
            length = max(2 ** int(math.log2(length)) + rng.randint(-1, 1), 1)
        shape.append(0 if rng.random() < 0.005 else length)
        size = max(size / length, 1)
    if rng.random() < 0.5:
        rng.shuffle(shape)
    return tuple(reversed(shape))


def draw_range(rng, length):
    kind = rng.random()
    if kind < 0.3:
        return 0, FAR, 1
    if kind < 0.35:
        ends = [-FAR - 1, -length - 1, -length, -1, 0, length - 1, length, 2**31, FAR]
        return rng.choice(ends), rng.choice(ends), rng.choice([1, -1, FAR, -FAR, 2**32 + 1])
    step = rng.choice(STEPS) if kind < 0.95 else rng.randint(1, length // 8 + 1)
    low, high = (rng.choice([0, 0, 1, rng.randint(0, length // 2)]) for _ in range(2))
    return (low, length - high, step) if step > 0 else (-1 - high, low - length - 1, step)


def draw_sizes(rng, length):
    count = rng.choice([1, 2, 2, 3, 4, 4, 5, 9, rng.randint(30, 70)])
    if length % count == 0 and rng.random() < 0.7:
        return [length // count] * count
    cuts = sorted(rng.randint(0, length) for _ in range(count - 1))
    return [high - low for low, high in itertools.pairwise([0, *cuts, length])]


def draw_strided_slice(rng, shape, ranges):
    entries = [
        ((rng.randrange(-length, length), 0, 1), "shrink_axis")
        if length and rng.random() < 0.1
        else (bounds, rng.choice(["begin", "end", None, None, None, None]))
        for length, bounds in zip(shape, ranges, strict=True)
    ]
    if rng.random() < 0.2:
        at = rng.randint(0, len(entries))
        entries[at : at + rng.randint(0, 2)] = [((0, 0, 1), "ellipsis")]
    if rng.random() < 0.2:
        entries.insert(rng.randint(0, len(entries)), ((0, 0, 1), "new_axis"))
    masks = {}
    for at, (_, name) in enumerate(entries):
        if name:
            masks[f"{name}_mask"] = masks.get(f"{name}_mask", 0) | 1 << at
    return ps.tf.StridedSlice(*([bounds[i] for bounds, _ in entries] for i in range(3)), **masks)


def draw_op(rng, constructor, shape):
    ranges = [draw_range(rng, length) for length in shape]
    axis = rng.choice([-1, rng.randrange(-len(shape), len(shape))]) if shape else None
    if constructor is ps.onnx.Slice:
        starts, ends, steps = ([bounds[i] for bounds in ranges] for i in range(3))
        return constructor(starts, ends, list(range(-len(shape), 0)), steps)
    if constructor is ps.tf.StridedSlice:
        return draw_strided_slice(rng, shape, ranges)
    if constructor is ps.tf.Slice:
        begin = [rng.choice([0, rng.randint(0, length // 2)]) for length in shape]
        rest = [length - start for length, start in zip(shape, begin, strict=True)]
        return constructor(begin, [rng.choice([-1, rng.randint(n // 2, n)]) for n in rest])
    if constructor is ps.torch.Slice:
        start, end, step = ranges[axis]
        return constructor(axis, start, end, step) if step > 0 else constructor(axis, end, start)
    if constructor is ps.numpy.Flip:
        return constructor(rng.choice([axis, [i for i in range(len(shape)) if rng.random() < 0.5]]))
    sizes = draw_sizes(rng, shape[axis])
    if constructor is ps.torch.Chunk:
        return constructor(len(sizes), axis)
    if constructor is ps.onnx.Split and len(set(sizes)) == 1:
        return constructor(num_outputs=len(sizes), axis=axis)
    if constructor is ps.tf.SplitV and rng.random() < 0.3:
        sizes[rng.randrange(len(sizes))] = -1
    return constructor(sizes, axis=axis)


def draw_special(rng, constructor, dtypes):
    """Draw what chance seldom gives: pixels, deep nests, long steps and lengths near a limit."""
    rows = rng.choice([rng.randint(1, 80), 64 * rng.randint(1, 4) + rng.randint(-1, 1)])
    rows = 2 ** rng.randint(15, 17) + rng.randint(-1, 7) if rng.random() < 0.08 else rows
    dtype, kind = rng.choice(dtypes), rng.random()
    if constructor is ps.tf.SplitV:
        sizes = [max(4 // np.dtype(dtype).itemsize, 1)] * rng.choice([2, 2, 3, 4, 4, 5])
        sizes[rng.randrange(len(sizes))] += rng.random() < 0.2
        return ps.tf.SplitV(sizes, 1), (rows, sum(sizes)), dtype
    if kind < 0.75:
        shape = rng.choice([1, 2]), rows, rng.choice([2, 3, 3, 4, 4, 5])
        channels = rng.choice([(0, 3, 1), (0, 3, 1), (2, -FAR, -1), draw_range(rng, shape[2])])
        across = rng.choice([(0, FAR, 1), (-1, -FAR, -1), draw_range(rng, rows)])
        ranges = [(0, FAR, 1), across, channels]
        dtype = dtypes[-1] if kind < 0.5 else dtype
    elif kind < 0.97:
        shape = tuple(rng.randint(3, 5) for _ in range(6))
        ranges = [rng.choice([(0, FAR, 2), (-1, 0, -1), (1, FAR, 1)]) for _ in shape]
    else:
        shape = rng.randint(16, 24), rng.randint(2000, 20000)
        ranges = [(0, FAR, 1), (1, 2, 1)]
    starts, ends, steps = zip(*ranges, strict=True)
    return ps.onnx.Slice(starts, ends, None, steps), shape, dtype


def draw_trials(twin, count, *, seed=0, is_wide=False):
    """Draw contiguous inputs of the usual dtypes, and with `is_wide` other kinds too."""
    rng = random.Random(seed)
    needs_axis = twin.constructor in (*SPLITS, ps.torch.Slice)
    dtypes = DTYPES[:2] if "grad" in twin.role else OTHER_DTYPES * is_wide + DTYPES
    for _ in range(count):
        if twin.constructor in (ps.onnx.Slice, ps.tf.SplitV) and rng.random() < 0.3:
            op, shape, dtype = draw_special(rng, twin.constructor, dtypes)
        else:
            shape, dtype = draw_shape(rng, int(needs_axis)), rng.choice(dtypes)
            op = draw_op(rng, twin.constructor, shape)
        layout = rng.choice(LAYOUTS) if is_wide and rng.random() < 0.5 else "contiguous"
        has_pieces = is_wide and len(op.args.get("size_splits", ())) > 1
        missing = (1,) if has_pieces and rng.random() < 0.3 else ()
        yield Trial(op, shape, dtype, layout, missing=missing)


def passes_fenced(entry, library, trial, *, at_end):
    function = entry.make(library, functools.partial(children.fenced, at_end=at_end))
    place = functools.partial(children.fenced_copy, at_end=at_end)
    return trial.passes(function, entry.role, place=place)


def witness_outcome(entry, defect, library):
    """Return what becomes of a defect, or of its twin, on the defect's witness."""
    if defect.options.get("isolate"):
        return children.outcome(
            lambda: all(passes_fenced(entry, library, defect.witness, at_end=e) for e in (1, 0)), 20
        )
    must_copy = defect.options.get("view") is False
    try:
        passes = defect.witness.passes(entry.make(library, dirty), entry.role, must_copy=must_copy)
    except AttributeError:
        return "error"
    return "passed" if passes else "wrong"


def main(count=2000):
    failures = []
    with tempfile.TemporaryDirectory() as folder:
        library = build(folder)
        for name, twin in TWINS.items():
            function = twin.make(library, dirty)
            trials = draw_trials(twin, int(count), is_wide=True)
            failures += [f"{name}: {t}" for t in trials if not t.passes(function, twin.role)]
        for name, defect in DEFECTS.items():
            if witness_outcome(defect, defect, library) == "passed":
                failures.append(f"{name} passes its witness")
            if witness_outcome(TWINS[defect.twin], defect, library) != "passed":
                failures.append(f"{defect.twin} fails the witness of {name}")
    print(*failures, f"{len(failures)} failures", sep="\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
