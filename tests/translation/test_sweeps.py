"""Every pair of dialects on one axis. PYSLICE_TEST_EFFORT=1000 runs every case, not a share."""

import functools
import itertools
import re

import pytest

import pyslice as ps
from tests.support import small_ops
from tests.support.effort import mostly_sweep, share
from tests.support.ops import outcome
from tests.translation.brute import checked

PAIRS = list(itertools.product(small_ops.DIALECTS, repeat=2))
DIMS = ("n", ps.Dim(1, 5), ps.Dim(3, None), 0, 1, 2, 4, 6)

slices = functools.cache(small_ops.slices)
splits = functools.cache(small_ops.splits)


def is_huge(op):
    return any(abs(int(number)) >= 2**30 for number in re.findall(r"\d+", repr(op)))


def clamps_inside(op):
    return op.dialect in ("onnx", "onnxruntime", "openvino") and op.name != "Squeeze"


@pytest.mark.parametrize(("source", "target"), mostly_sweep(PAIRS))
def test_slices(source, target):
    cases = list(itertools.product(slices()[source], DIMS))
    for op, dim in share(cases, 40, source + target):
        refusal = checked(op, target, (dim,))
        if refusal in ("untranslatable", "fault"):
            assert not isinstance(dim, int), (op, dim)
        if refusal == "untranslatable":
            assert target == "jax" or clamps_inside(op), (op, dim)
        if refusal == "fault":
            assert target in ("migraphx", "openvino") or is_huge(op) or clamps_inside(op), (op, dim)


def taken(op, length):
    return sum(shape[0] if shape else 1 for shape, _ in outcome(op, (length,)))


@pytest.mark.parametrize(
    ("source", "target"), mostly_sweep(pair for pair in PAIRS if pair[0] != "migraphx")
)
def test_splits(source, target):
    cases = list(itertools.product(splits()[source], DIMS))
    for op, dim in share(cases, 20, source + target):
        refusal = checked(op, target, (dim,))
        if refusal == "fault" and isinstance(dim, int):
            is_sparse = len(outcome(op, (dim,))) > taken(op, dim)
            has_empty_piece = any(0 in shape for shape, _ in outcome(op, (dim,)))
            causes = {"paddle": is_sparse, "tflite": dim == 0, "nd4j": has_empty_piece}
            assert causes.get(target), (op, dim)
        if refusal == "untranslatable" and isinstance(dim, int):
            none = outcome(op, (dim,)) == []
            assert target == "migraphx" or none or taken(op, dim) > dim, (op, dim)


@pytest.mark.parametrize("target", mostly_sweep(small_ops.DIALECTS))
@pytest.mark.parametrize(
    "options", [{"negative_steps": False}, {"masks": False}, {"index_bits": 32}], ids=str
)
def test_options(target, options):
    dims = (ps.Dim(0, 2**31 - 1), ps.Dim(2, 5), 4)
    cases = list(itertools.product(slices()["numpy"], dims))
    for op, dim in share(cases, 40, target + str(options)):
        chain = checked(op, target, (dim,), **options)
        if chain == "untranslatable":
            cannot_reverse = target.startswith("onnx") and "negative_steps" in options
            assert cannot_reverse or (dim != 4 and target in ("jax", "nd4j")), (op, dim)
        if chain == "fault":
            assert dim != 4 and target in ("migraphx", "openvino", "tflite", "nd4j"), (op, dim)
        for part in () if isinstance(chain, str) else chain.ops:
            assert obeys(part, **options), (op, dim, part)


def obeys(op, *, negative_steps=True, masks=True, index_bits=64):
    args = dict(op.args)
    if op.name == "Index":
        entries = [entry.split(":") for entry in args["index"].split(", ")]
        args = {"steps": tuple(int(entry[2]) for entry in entries if len(entry) == 3)}
    if "iargs" in args:
        packed = args["iargs"][5:]
        args["a_mask"] = any(args["iargs"][:5])
        args["steps"] = packed[2 * len(packed) // 3 :]
    lists = {name: v if isinstance(v, tuple) else (v or 0,) for name, v in args.items()}
    steps = [v for name in ("step", "steps", "strides") for v in lists.get(name, ())]
    bits = [v for name, values in lists.items() if name.endswith("_mask") for v in values]
    limit = 2 ** (index_bits - 1)
    return (
        (negative_steps or min(steps, default=1) >= 0)
        and (masks or not any(bits))
        and all(-limit <= v < limit for values in lists.values() for v in values)
    )
