"""Written models pass the checker, and run in onnxruntime as the op runs."""

import itertools

import numpy as np
import pytest

import pyslice as ps
from tests.graphs.onnx_models import model
from tests.support import needs, small_ops
from tests.support.arrays import as_list, numbered
from tests.support.chains import result_of
from tests.support.compare import assert_same
from tests.support.effort import share
from tests.support.expressions import comparable
from tests.support.ops import fitting_shapes, outcome
from tests.support.runtimes import session

pytestmark = pytest.mark.external

ix = ps.index
OLDEST_IN_ONNXRUNTIME = 7


@pytest.fixture(autouse=True)
def onnx_is_there():
    needs.module("onnx")


def run_everywhere(op, shape, opset, longest=6):
    """Returns the model."""
    onnx = needs.module("onnx")
    proto = ps.onnx.to_model(op, shape, np.float32, opset=opset)
    onnx.checker.check_model(proto, full_check=True)
    assert [entry.version for entry in proto.opset_import] == [opset]
    runtime = session(proto, optimize=True) if opset >= OLDEST_IN_ONNXRUNTIME else None
    for concrete in fitting_shapes(shape, longest):
        if runtime and outcome(op, concrete) is not None:
            x = numbered(concrete)
            got, expected = runtime.run(None, {"x": x}), op(x)
            got = got[0] if isinstance(got[0], list) else got
            assert_same(got, as_list(expected))
    return proto


@pytest.mark.parametrize("opset", [*range(1, 22)])
@pytest.mark.parametrize(
    ("op", "shape", "since"),
    [
        (ix[...], ("n",), 1),
        (ix[None], (), 1),
        (ix[1:, -1, None, None], ("a", "b"), 1),
        (ix[-3::-2], ("n",), 10),
        (ix[: 2**31 - 1], ("n",), 10),
        (ps.onnx.Slice([-1], [2**63 - 1], [0], [-1]), ("n",), 1),
        (ps.onnxruntime.Slice([-1], [2**63 - 1], [0], [-1]), ("n",), 10),
        (ps.onnx.Slice([-3], [-5], [0], [-1]), ("n",), 10),
        (ps.tf.SplitV([1, 0, 2], 1), ("n", 3), 1),
        (ps.tf.SplitV([1, -1, 2]), ("n",), 1),
        (ps.tf.Split(2), ("n",), 1),
        (ps.tf.Unpack(3, 1), ("n", 3), 1),
        (ps.nd4j.SplitV([1, 2]), ("n",), 1),
        (ps.torch.TensorSplit([3, 1]).then(ix[1:]), ("n",), 1),
        (ps.numpy.ArraySplit(3), ("n",), 10),
        (ps.onnx.Split(num_outputs=3), ("n",), 10),
        (ps.torch.Chunk(4), (ps.Dim(5, 6),), 1),
        (ps.torch.Unbind(), ("n", 2), 11),
        (ps.torch.Split(2), (ps.Dim(1, None),), 11),
        (ps.torch.Split(2).then(ix[-1]), (ps.Dim(1, None), 2), 13),
    ],
    ids=str,
)
def test_every_opset(op, shape, since, opset):
    if opset >= since:
        run_everywhere(op, shape, opset)
    else:
        with pytest.raises(ps.SliceError, match="opset"):
            ps.onnx.to_model(op, shape, np.float32, opset=opset)


@pytest.mark.parametrize("source", small_ops.DIALECTS)
def test_ops_of_every_dialect(source):
    dims = ("n", ps.Dim(1, 5), 0, 1, 4)
    written = 0
    for ops in (small_ops.slices()[source], small_ops.splits()[source]):
        for op, dim, opset in share(list(itertools.product(ops, dims, (11, 18))), 60, source):
            try:
                run_everywhere(op, (dim, 2), opset)
                written += 1
            except ps.SliceError:
                is_valid = isinstance(dim, int) and outcome(op, (dim, 2)) is not None
                assert not is_valid, (op, dim)
    assert written > 20


def moves(proto):
    return [node.op_type for node in proto.graph.node if node.op_type != "Constant"]


@pytest.mark.parametrize("opset", [10, 11, 13, 18])
@pytest.mark.parametrize("shape", [(1, 6), ("a", "b")], ids=str)
@pytest.mark.parametrize(
    "op",
    [
        ps.onnx.Slice([-2], [-2], [0], [-1]),
        ps.onnx.Slice([-9], [-20], None, [-1]),
        ps.onnx.Slice([0], [2**63 - 1], [-1]),
        ps.onnxruntime.Slice([], []),
        ps.onnx.Squeeze([-2]),
        ps.onnx.Unsqueeze([-1, 0]),
        ps.onnx.Split([6], axis=-1),
        ps.onnx.Split(num_outputs=2, axis=1, opset=13),
        ps.onnx.Unsqueeze([0]).then(ps.onnx.Squeeze([0])),
        ps.onnx.Slice([1], [9], [1]).then(ps.onnx.Slice([1], [9], [1])),
        ps.onnx.Split([3, 3], axis=1).then(ps.onnx.Slice([0], [3], [1])),
    ],
    ids=str,
)
def test_an_op_of_onnx_is_its_own_node(op, shape, opset):
    proto = run_everywhere(op, shape, opset)
    assert list(dict.fromkeys(moves(proto))) == list(dict.fromkeys(each.name for each in op.ops))
    assert len(moves(proto)) >= len(op.ops)
    if opset >= 11 and len(op.ops) == 1:
        read = ps.onnx.from_node(proto.graph.node[-1], proto)
        for name in op.args.keys() - {"opset"}:
            assert read.args[name] == op.args[name]


@pytest.mark.parametrize(
    ("op", "shape", "options", "expected"),
    [
        (ps.onnx.SplitToSequence(2), (4,), {}, ["SplitToSequence", "SequenceAt", "SequenceAt"]),
        (ps.onnx.SplitToSequence(2), (4,), {"dtype": "uint8"}, ["Split"]),
        (ps.onnx.SplitToSequence(2, keepdims=0), (4,), {}, ["Split"]),
        (ps.onnx.Split(num_outputs=3), (5,), {"opset": 13}, ["Split"]),
        (ps.onnx.Squeeze([]), (2, 3), {"opset": 11}, ["Squeeze"]),
        (ps.onnx.Squeeze([]), (1, 3), {}, ["Identity"]),
        (ps.onnx.Squeeze([1, 0]), (1, 1), {"opset": 9}, ["Squeeze"]),
        (ps.onnx.Slice([0], [2**31 - 1], [0], [-1]), (0,), {}, ["Slice"]),
        (ps.onnx.Slice([0], [2**31 - 1], [0], [-1]), (3,), {}, ["Slice"]),
        (ps.onnx.Slice([0], [9], [0], [1]), (3,), {"opset": 9}, ["Slice"]),
        (ps.onnx.Slice([0], [2**40]), (3,), {"index_bits": 32}, ["Identity"]),
        (ps.onnx.Slice([-2], [-2], [0], [-1]), (1,), {"negative_steps": False}, ["Identity"]),
        (ps.Chain([ix[::-1], ix[::-1], ps.onnx.Slice([0], [3]), ix[:]]), (3,), {}, ["Slice"]),
    ],
    ids=str,
)
def test_where_its_own_node_is_not_exact_or_not_allowed(op, shape, options, expected):
    proto = ps.onnx.to_model(op, shape, **options)
    needs.module("onnx").checker.check_model(proto, full_check=True)
    assert moves(proto) == expected
    x = numbered(shape).astype(options.get("dtype", "float32"))
    right = result_of([each.to_dict() for each in op.ops], shape)
    assert comparable(session(proto).run(None, {"x": x})) == comparable(as_list(right))


def test_an_op_of_onnx_that_is_valid_nowhere_is_refused():
    with pytest.raises(ps.SliceError, match="length"):
        ps.onnx.to_nodes(ps.onnx.Squeeze([0]), (3,))


@pytest.mark.parametrize("opset", range(1, 10))
def test_early_opsets_in_the_reference_evaluator(opset):
    evaluator = needs.module("onnx.reference").ReferenceEvaluator
    x = numbered((4, 3))
    proto = ps.onnx.to_model(ix[1:, -1].then(ix[None, None]), ("a", "b"), x.dtype, opset=opset)
    assert_same(evaluator(proto).run(None, {"x": x}), [x[1:, -1][None, None]])


def test_declared_shapes():
    proto = ps.onnx.to_model(ix[:, 5:, :, 1:], ("batch", "seq", None, 4), np.int8)
    (x,), (y,) = proto.graph.input, proto.graph.output

    def dims(value):
        return [d.dim_param or d.dim_value or None for d in value.type.tensor_type.shape.dim]

    assert dims(x) == ["batch", "seq", None, 4]
    assert dims(y) == ["batch", "max(seq - 5, 0)", None, 3]


@pytest.mark.parametrize("dtype", ["bool", "uint8", ">i4", "float16", "complex64", "str", 16])
def test_dtypes(dtype):
    needs.module("onnx").checker.check_model(ps.onnx.to_model(ix[-1], (3,), dtype), True)


def test_nodes_join_a_graph():
    first = ps.onnx.to_nodes(ix[..., -1], None, "x", "last")
    second = ps.onnx.to_nodes(ps.tf.SplitV([1, -1]), ("n",), "last", ["head", "tail"])
    x = numbered((4, 3))
    got = session(model(first + second, {"x": x.shape}, ["head", "tail"])).run(None, {"x": x})
    assert_same(got, [x[:1, -1], x[1:, -1]])


def test_refusals():
    with pytest.raises(ps.SliceError, match="opset is 0"):
        ps.onnx.to_model(ix[1:], (3,), opset=0)
    with pytest.raises(ps.SliceError, match="rank of the input"):
        ps.onnx.to_model(ix[1:], None)
    with pytest.raises(ps.SliceError, match="counts from the end"):
        ps.onnx.to_nodes(ix[..., 1:], None, opset=10)
    with pytest.raises(ps.SliceError, match="and 2 for its output"):
        ps.onnx.to_nodes(ps.tf.Split(2), (4,), "x", ["y"])
    with pytest.raises(ps.SliceError, match="negative_steps=False"):
        ps.onnx.to_model(ix[::-1], (3,), negative_steps=False)
    with pytest.raises(TypeError, match="ONNX does not have"):
        ps.onnx.to_model(ix[1:], (3,), "datetime64[s]")
    with pytest.raises(TypeError, match="bfloat16, which Slice does not take in opset 11"):
        ps.onnx.to_model(ix[1:], (3,), 16, opset=11)
    with pytest.raises(TypeError, match="op must be"):
        ps.onnx.to_model("1:", (3,))


@pytest.mark.parametrize("taken", ["y/1", "y/2", "y/3"])
def test_new_names_avoid_those_that_are_given(taken):
    needs.module("onnx")
    nodes = ps.onnx.to_nodes(ps.index[1:], (3,), input=taken, output="y")
    (y,) = session(model(nodes, {taken: (3,)})).run(None, {taken: np.arange(3, dtype="f4")})
    assert y.tolist() == [1, 2]


def test_a_dtype_that_the_ops_on_sequences_lack_is_refused():
    bfloat16 = needs.module("onnx").TensorProto.BFLOAT16
    with pytest.raises(TypeError, match="bfloat16, which Sequence"):
        ps.onnx.to_model(ps.torch.Unbind().then(ps.index[1:]), ("n", 3), bfloat16, 24)
