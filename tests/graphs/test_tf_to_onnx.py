"""A converter's whole job, judged by the two real frameworks."""

import random
from collections import Counter

import pytest

import pyslice as ps
from tests.graphs.onnx_models import numbered, session
from tests.support import needs

pytestmark = pytest.mark.external

OPS = 2000
FAR = (2**31 - 1, -(2**31), 2**63 - 1, -(2**63))


def draw(rng):
    """A shape with at least one dynamic dim, and the arguments of a StridedSlice that suits it."""
    shape = [rng.choice([None, "n", "m", rng.randint(1, 6)]) for _ in range(rng.randint(1, 4))]
    shape[rng.randrange(len(shape))] = rng.choice([None, "n"])
    kinds = rng.choices(["range", "shrink_axis"], [5, 1], k=rng.randint(1, len(shape)))
    for kind in ["new_axis"] * rng.choice([0, 0, 1, 2]) + ["ellipsis"] * (rng.random() < 0.3):
        kinds.insert(rng.randint(0, len(kinds)), kind)

    def bound():
        return rng.choice(FAR) if rng.random() < 0.12 else rng.randint(-7, 7)

    arguments = {
        "begin": [rng.randint(-2, 1) if kind == "shrink_axis" else bound() for kind in kinds],
        "end": [bound() for _ in kinds],
        "strides": [
            1 if k == "shrink_axis" else rng.choice([1, 1, 2, 3, -1, -1, -2]) for k in kinds
        ],
    }
    for name in ("begin", "end"):
        arguments[f"{name}_mask"] = rng.getrandbits(len(kinds))
    for name in ("ellipsis", "new_axis", "shrink_axis"):
        arguments[f"{name}_mask"] = sum((kind == name) << bit for bit, kind in enumerate(kinds))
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
        shape, arguments = draw(rng)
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
            assert got.shape == expected.shape, (arguments, shape, x.shape)
            assert (got == expected).all(), (arguments, shape, x.shape)
            seen.update(runs=1, zero=0 in x.shape, one=1 in x.shape, not_empty=got.size > 0)
        seen["ops"] += 1
    print(dict(seen))
    assert min(seen["zero"], seen["one"], seen["not_empty"]) > OPS
