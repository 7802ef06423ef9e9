"""How translations are written, and what a refusal says."""

import pytest

import pyslice as ps
from tests.support import small_ops
from tests.translation.brute import checked

MAX, MIN = 2**63 - 1, -(2**63)
ix = ps.index


@pytest.mark.parametrize(
    ("op", "shape", "expected"),
    [
        (ix[-1], ("n",), [ps.onnx.Slice([-1], [MAX], [0]), ps.onnx.Squeeze([0])]),
        (ix[:, ::-1], ("a", "b"), [ps.onnx.Slice([-1], [MIN], [1], [-1])]),
        (ix[0, None], ("n",), [ps.onnx.Slice([0], [1], [0])]),
        (ix[None, :, 0], (1, 3), [ps.onnx.Slice([0], [1], [1])]),
        (ps.torch.Select(-2, 1), None, [ix[..., 1, :]]),
        (ix[..., 1:], None, [ps.onnx.Slice([1], [MAX], [-1])]),
        (
            ix[1:, None, -1, :3:-1],
            ("a", "b", "c"),
            [
                ps.tf.StridedSlice(
                    [1, -1, 0], [0, 0, 3], [1, 1, -1], begin_mask=4, end_mask=3
                )
            ],
        ),
        (
            ix[None, :, 2],
            ("a", "b"),
            [
                ps.tf.StridedSlice(
                    [0, 0, 2], [0, 0, 3], [1, 1, 1],
                    begin_mask=2, end_mask=2, new_axis_mask=1, shrink_axis_mask=4,
                )
            ],
        ),
        (ps.onnx.Squeeze([1]), ("n", 1), [ps.tf.Squeeze([1])]),
        (ix[::-2], ("n",), [ps.torch.Flip([0]), ps.torch.Slice(0, None, None, 2)]),
        (ix[::-1, ::-1], ("a", "b"), [ps.torch.Flip([0, 1])]),
        (ix[:, -1], ("a", "b"), [ps.torch.Select(1, -1)]),
        (ix[:, -1], ("a", "b"), [ps.paddle.Slice([1], [-1], [MAX], decrease_axis=[1])]),
        (ix[-1:], (ps.Dim(1, None),), [ps.jax.DynamicSlice([-1], [1])]),
        (ix[1:].then(ix[2:]), (9, "n"), [ps.migraphx.Slice([0], [3], [MAX])]),
        (ps.tf.SplitV([2, -1, 3]), ("n",), [ps.torch.TensorSplit([2, -3])]),
        (ps.tf.SplitV([2, -1], 1), ("n", 7), [ps.onnx.Split([2, 5], axis=1)]),
        (ps.tf.Split(2), ("n",), [ps.onnx.Split(num_outputs=2)]),
        (ps.onnx.Split([1, 1]).then(ps.onnx.Squeeze([0])), (2, "n"), [ps.torch.Unbind(0)]),
        (ix[:5].then(ps.tf.SplitV([2, 3])), (9,), [ps.nd4j.SplitV([2, 3])]),
    ],
)  # fmt: skip
def test_idiom(op, shape, expected):
    dialect = expected[0].dialect
    chain = checked(op, dialect, shape, [(2, 3), (4,)] if shape is None else None)
    assert list(chain.ops) == expected


@pytest.mark.parametrize(
    ("op", "shape", "dialect", "count"),
    [
        (ix[-3::-1], ("n",), "onnx", 2),
        (ix[-3::-1], (ps.Dim(3, None),), "onnx", 1),
        (ix[: 2**31 - 1], ("n",), "onnx", 1),
        (ix[: 2**31 - 1], ("n",), "onnxruntime", 2),
        (ix[:5], ("n",), "nd4j", 1),
        (ix[4::-2], (6,), "migraphx", 2),
        (ix[1:, 2:, ::-1], ("a", "b", "c"), "torch", 3),
        (ix[-3:].then(ix[:2]).then(ix[:, 1:]), ("a", "b"), "onnx", 2),
        (ix[0, 0:0, None], (3, 4), "onnx", 1),
        (ix[::-1, 0:0], ("a", "b"), "torch", 1),
        (ps.nd4j.SplitV([1, 2]), ("n",), "onnx", 2),
        (ps.Chain([ix[1:], ps.tf.Split(2, 1), ix[::2]]), ("n", 4), "onnx", 2),
        (ps.torch.Squeeze(0), ("n", 3), "onnx", 1),
        (ps.torch.Squeeze(0), ("a", "b"), "paddle", 1),
        (ps.Chain([ix[-40:], ix[::2]] * 30), ("n",), "onnx", None),
    ],
)
def test_length(op, shape, dialect, count):
    chain = checked(op, dialect, shape)
    assert len(chain.ops) == count if count else len(chain.ops) <= len(op.ops)


@pytest.mark.parametrize("dialect", small_ops.DIALECTS)
def test_identity_is_no_ops(dialect):
    assert ix[::-1, :9].then(ix[::-1]).to(dialect, ("n", 4)).ops == ()


@pytest.mark.parametrize(
    "dialect", sorted({*small_ops.DIALECTS} - {"migraphx", "paddle", "tflite"})
)
def test_highest_rank(dialect):
    op = ix[(0, slice(1, None), None, slice(None)) * 21]
    assert op.to(dialect, (3,) * 63).plan((3,) * 63) == op.plan((3,) * 63)


@pytest.mark.parametrize(
    ("op", "shape", "dialect", "options", "message"),
    [
        (ix[:, 1:], ("n", 4), "jax", {}, "axis 0, of length 0 or more, must be kept whole.*fixed"),
        (ix[:, 1:], (4, "n"), "jax", {}, r"axis 1, of length 0 or more, needs \[1:\]"),
        (ps.onnx.Slice([-9], [-20], [1], [-1]), (2, "n"), "tf", {}, "axis 1.*start clamped"),
        (ix[:, ::-1], (2, 3), "onnx", {"negative_steps": False}, "axis 1.*negative_steps=False"),
        (ix[1:], ("n",), "onnx", {"index_bits": 32}, r"axis 0.*index_bits=32.*Dim\(0, 2\*\*31"),
        (ps.tf.SplitV([2, -1], 1), (2, "n"), "onnx", {}, "axis 1.*sizes depend on the length"),
        (ps.torch.TensorSplit([3, 1]), (5,), "tf", {}, "axis 0.*overlap"),
        (ps.torch.Chunk(3), ("n",), "tf", {}, "axis 0.*number of pieces"),
        (ps.tf.Split(2), (4,), "migraphx", {}, "axis 0.*no op that splits"),
        (ps.torch.Squeeze(0), ("a", "b"), "onnx", {}, "axis 0"),
    ],
)
def test_refusal_names_the_axis_and_the_reason(op, shape, dialect, options, message):
    with pytest.raises(ps.SliceError, match=f"no exact form in {dialect}: .*{message}") as caught:
        op.to(dialect, shape, **options)
    assert caught.value.code == "untranslatable"


def test_bad_arguments():
    with pytest.raises(ps.SliceError, match="'keras', but it must be one of jax"):
        ix[1:].to("keras", (3,))
    with pytest.raises(ps.SliceError, match="index_bits is 16"):
        ix[1:].to("tf", (3,), index_bits=16)
    with pytest.raises(TypeError, match="dialect must be a name"):
        ix[1:].to(ps.tf, (3,))
    with pytest.raises(TypeError, match="no option 'steps'"):
        ix[1:].to("tf", (3,), steps=False)
    with pytest.raises(TypeError, match="masks must be of type bool"):
        ix[1:].to("tf", (3,), masks="no")


@pytest.mark.parametrize("dialect", ["tf", "onnx"])
def test_op_that_cannot_run_is_refused(dialect):
    with pytest.raises(ps.SliceError) as caught:
        ps.tf.Slice([ps.UNKNOWN], [1]).to(dialect, (3,))
    assert caught.value.code == "unknown_value"
    with pytest.raises(ps.SliceError) as caught:
        ps.tf.Slice([4], [1]).to(dialect, (3,))
    assert caught.value.code == "out_of_bounds"


def test_a_split_of_a_rank_that_depends_on_the_lengths_is_refused():
    chain = ps.torch.Squeeze(0).then(ps.torch.Chunk(2, 1)).then(ix[:, 1:])
    with pytest.raises(ps.SliceError, match="rank of what is split") as caught:
        chain.to("onnx", ("batch", 6))
    assert caught.value.code == "untranslatable"


def test_chunks_whose_number_is_certain_are_refused_for_their_sizes():
    with pytest.raises(ps.SliceError, match="2 pieces whose sizes depend on the length"):
        ps.torch.Chunk(2).to("tf", (ps.Dim(2, None, name="d"),))
