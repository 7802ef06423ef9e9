"""A converter's whole job, judged by the two real frameworks."""

import random
from collections import Counter

import numpy as np
import pytest

import pyslice as ps
from tests.support import needs
from tests.support.arrays import numbered
from tests.support.cases import masked_slice
from tests.support.compare import assert_same
from tests.support.drawing import Draw
from tests.support.effort import EFFORT
from tests.support.runtimes import session

pytestmark = pytest.mark.external

OPS = 2000 * EFFORT


def draw_dynamic(rng):
    """Return a shape with a dynamic dim, and the arguments of a StridedSlice that suits it."""
    draw = Draw(rng.random(), may_be_wide=True)
    draw.shape = draw.shape or [1]
    arguments = masked_slice(draw)
    arguments["strides"] = arguments["strides"] or [1] * len(arguments["begin"])
    shape = [rng.choice([None, "n", "m", length]) for length in draw.shape]
    shape[rng.randrange(len(shape))] = rng.choice([None, "n"])
    return tuple(shape), arguments


def instances(rng, shape):
    for lengths in ([0], [1], [2], [0, 1, 5], [3, 4, 6], [7, 9, 12]):
        named = {name: rng.choice(lengths) for name in ("n", "m")}
        yield [rng.choice(lengths) if dim is None else named.get(dim, dim) for dim in shape]


def test_random_strided_slices_on_dynamic_dims():
    tf, onnx = needs.module("tensorflow"), needs.module("onnx")
    rng = random.Random(0)
    seen = Counter()
    while seen["ops"] < OPS:
        shape, arguments = draw_dynamic(rng)
        tensors = {
            name: tf.constant(value, tf.int64) if isinstance(value, list) else value
            for name, value in arguments.items()
        }
        runs = []
        for concrete in instances(rng, shape):
            x = numbered(concrete)
            try:
                runs.append((x, tf.raw_ops.StridedSlice(input=x, **tensors).numpy()))
            except tf.errors.InvalidArgumentError:
                seen["refused by TensorFlow"] += 1
        if not runs:
            continue
        opset = rng.choice([10, 11, 13, 18, 21])
        proto = ps.onnx.to_model(ps.tf.StridedSlice(**arguments), shape, "float32", opset=opset)
        onnx.checker.check_model(proto, full_check=True)
        runtime = session(proto, optimize=seen["ops"] % 2)
        for x, expected in runs:
            (got,) = runtime.run(None, {"x": x})
            assert_same(got, np.asarray(expected), (arguments, shape, x.shape))
            seen.update(runs=1, zero=0 in x.shape, one=1 in x.shape, not_empty=got.size > 0)
        seen["ops"] += 1
    print(dict(seen))
    assert min(seen["zero"], seen["one"], seen["not_empty"]) > OPS
