"""`op.source`. tests/differential runs its code in the real frameworks."""

import ast

import numpy as np
import pytest

import pyslice as ps
from tests.support import chains
from tests.support.arrays import as_list, numbered
from tests.support.compare import assert_same, refused
from tests.support.ops import translated

ix, torch = ps.index, ps.torch


@pytest.mark.parametrize(
    ("op", "text"),
    [
        (ix[1:, ..., None, ::-1], "x[1:, ..., None, ::-1]"),
        (ps.Chain([]), "x"),
        (
            ps.numpy.Split([1, 3], 1).then(ix[0]),
            "[piece[0] for piece in np.split(x, [1, 3], axis=1)]",
        ),
        (
            ps.tf.StridedSlice(
                [0, 2], [0, 3], [-1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2
            ),
            "x[::-1, 2]",
        ),
        (ps.tf.Slice([1, 0], [2, -1]), "tf.slice(x, [1, 0], [2, -1])"),
        (ix[1:, 2, ::2].to("torch", ("a", "b", "c")), "x[1:, 2, ::2]"),
        (ix[::-2, -1].to("torch", ("a", "b")), "x.flip(0)[::2, -1]"),
        (torch.Slice(-1, 1).then(torch.Select(-2, 0)), "x[..., 0, 1:]"),
        (torch.Slice(0, 1).then(torch.Slice(0, 2)), "x[1:][2:]"),
        (torch.Chunk(3, -1), "x.chunk(3, dim=-1)"),
        (ix[1:].to("jax", (4,)), "jax.lax.slice(x, (1,), (4,))"),
        (ix[1:].to("paddle", ("n",)), "paddle.slice(x, axes=[0], starts=[1], ends=[2**63 - 1])"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_it_reads_as_a_person_would_write_it(op, text):
    assert op.source() == text


def test_numpy_runs_it_on_several_lengths(tier):
    for source in chains.valid_chains("source", tier.count(500)):
        chain = translated(source, "numpy")
        for shape in source["shapes"] if isinstance(chain, ps.Op) else ():
            found = eval(chain.source("piece"), {"np": np, "piece": numbered(shape)})
            expected = as_list(chains.result_of(source["steps"], shape))
            assert_same([*map(np.asarray, as_list(found))], [*map(np.asarray, expected)], source)


def test_neighbouring_subscripts_are_fused_rightly():
    x = numbered((3, 4, 5))
    takes = [(torch.Slice(axis, 1), slice(1, None)) for axis in range(-3, 3)]
    takes += [(torch.Select(axis, 1), 1) for axis in range(-3, 3)]
    for picks in np.ndindex(12, 12, 12):
        ops, expected = [], x
        for op, entry in (takes[pick] for pick in picks):
            if (
                -expected.ndim <= op.args["dim"] < expected.ndim
                and expected.shape[op.args["dim"]] > 1
            ):
                expected = expected[(*[slice(None)] * (op.args["dim"] % expected.ndim), entry, ...)]
                ops.append(op)
        assert_same(np.asarray(eval(ps.Chain(ops).source(), {"x": x})), expected, ops)


@pytest.mark.parametrize(
    "name", ["", "a b", "x)\nimport os", "a.b", "a[0]", "lambda", "None", "1x", "\uff2eone", "x\0"]
)
def test_a_name_cannot_become_code(name):
    with refused("invalid_argument", "name = "):
        ix[0].source(name)


def test_names():
    class Disguised(str):
        def __format__(self, spec):
            return "exit()"

        __str__ = __repr__ = __format__

    assert ix[0].source(name=Disguised("größe")) == "größe[0]"
    assert ix[0].source("np") == "np[0]"
    with refused("invalid_argument", "would hide the module"):
        ps.numpy.Split(2).source("np")
    with pytest.raises(TypeError, match="name must be a string"):
        ix[0].source(b"x")


def test_refusals():
    with refused("untranslatable", "onnx", "op.to("):
        ps.onnx.Slice([0], [1]).source()
    with refused("untranslatable", "numpy and torch"):
        ix[0].then(torch.Select(0, 0)).source()
    with refused("unknown_value", "size"):
        ps.tf.Slice([0], [ps.UNKNOWN]).source()
    with refused("axis_out_of_range", "dim = 1000000000"):
        torch.Slice(10**9).source()
    with refused("limit_exceeded", "151 ops"):
        ps.Chain([ps.numpy.Flip()] * 151).source()


def test_the_longest_chain_parses():
    assert ast.parse(ps.Chain([ps.tf.Slice([0], [1])] * 150).source(), mode="eval")
