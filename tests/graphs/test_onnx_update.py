"""Updates as ONNX, run by onnxruntime and by the reference evaluator."""

import numpy as np
import pytest

import pyslice as ps
from tests.support import chains, needs
from tests.support.arrays import filled, numbered
from tests.support.compare import assert_same, refused
from tests.support.effort import EFFORT
from tests.support.ops import as_dims, chain_of, fitting_shapes
from tests.support.runtimes import reference_evaluator, session

pytestmark = pytest.mark.external
ix = ps.index


def checked_model(op, shape, dtype="f4", **options):
    proto = ps.onnx.to_model(op, shape, dtype, update=True, **options)
    needs.module("onnx").checker.check_model(proto, full_check=True)
    assert [each.name for each in proto.graph.input] == ["x", "value"]
    return proto


@pytest.mark.parametrize("opset", [11, 12, 13, 18, 21])
@pytest.mark.parametrize(
    ("index", "shape"),
    [
        (np.s_[:, :, 1:], ("b", 2, "n", 3)),
        (np.s_[::-1], ("n",)),
        (np.s_[-3::-2, None, -1], ("n", "m")),
        (np.s_[None, 1, ..., 1::2, None], ("a", "b", "c")),
        (np.s_[...], ("n",)),
        (np.s_[None], ()),
        (np.s_[0], (1, "n")),
        (np.s_[2:2], ("n", 2)),
    ],
    ids=str,
)
def test_every_length(index, shape, opset):
    proto = checked_model(ix[index], shape, opset=opset)
    runtimes = [session(proto), session(proto, optimize=True)]
    runtimes += [reference_evaluator(proto)] * (opset >= 13)
    for concrete in fitting_shapes(shape, 4):
        x = numbered(concrete)
        expected = x.copy()
        try:
            expected[index] = value = np.asarray(-x[index])
        except IndexError:
            continue
        for runtime in runtimes:
            assert_same(runtime.run(None, {"x": x, "value": value}), [expected], concrete)


def test_every_dialects_ops_and_chains():
    helper, written = needs.module("onnx").helper, 0
    for source in chains.valid_chains("onnx update", 500 * EFFORT, splits=False):
        try:
            nodes = ps.onnx.to_nodes(chain_of(source), as_dims(source["declared"]), value="v")
        except ps.SliceError as error:
            assert error.code == "untranslatable"
            continue
        written += 1
        x, v, y = (helper.make_tensor_value_info(name, 1, None) for name in "xvy")
        graph = helper.make_graph(nodes, "update", [x, v], [y])
        proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
        runtime = session(proto, optimize=written % 2)
        for shape in source["shapes"]:
            value = np.asarray(-chains.result_of(source["steps"], shape))
            expected = chains.updated(source["steps"], numbered(shape), value)
            assert_same(runtime.run(None, {"x": numbered(shape), "v": value}), [expected], source)
    assert written > 450 * EFFORT


def test_an_end_past_the_axis_is_clamped():
    proto = checked_model(ps.onnx.Slice([0], [2**63 - 1], [3]), (1, 1, 2, 3))
    feeds = {"x": np.zeros((1, 1, 2, 3), "f4"), "value": numbered((1, 1, 2, 3))}
    assert_same(session(proto).run(None, feeds), [feeds["value"]])


def test_the_model_does_not_grow_with_the_tensor():
    sizes = [checked_model(ix[1:, ::-2, 3], (n, n, n)).ByteSize() for n in (8, 2**20)]
    assert sizes[1] < sizes[0] + 64 < 4000


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "f8"])
def test_other_dtypes(dtype):
    x, value = filled((3, 4), dtype), filled((3, 2), dtype, first=9)
    runtime = session(checked_model(ix[:, ::2], ("n", 4), dtype))
    (found,) = runtime.run(None, {"x": x, "value": value})
    x[:, ::2] = value
    assert_same(found, x)


def test_refusals():
    needs.module("onnx")
    with refused("untranslatable", "opset is 10", "ScatterND"):
        ps.onnx.to_model(ix[1:], ("n",), opset=10, update=True)
    with refused("invalid_argument", "value is 'y'"):
        ps.onnx.to_nodes(ix[1:], ("n",), value="y")
    with pytest.raises(TypeError, match="a split cannot be updated"):
        ps.onnx.to_nodes(ps.tf.Split(2), (4,), value="v")
    with pytest.raises(TypeError, match="value must be the name"):
        ps.onnx.to_nodes(ix[1:], (4,), value=np.zeros(3))
    with pytest.raises(TypeError, match="update must be a bool"):
        ps.onnx.to_model(ix[1:], (4,), update="v")
