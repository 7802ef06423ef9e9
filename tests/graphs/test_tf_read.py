import pytest

import pyslice as ps
from tests.support import needs
from tests.support.arrays import numbered
from tests.support.compare import assert_same, refused

pytestmark = pytest.mark.external

SHAPE = (6, 1, 4)

CALLS = {
    "brackets": lambda tf, x: x[1:, ..., None, ::-2],
    "index": lambda tf, x: x[-1, :, 2],
    "wide_bounds": lambda tf, x: tf.strided_slice(
        x, *(tf.constant([value], tf.int64) for value in (1, 2**40, 2))
    ),
    "slice": lambda tf, x: tf.slice(x, [0, 0, 0], [-1, 1, 2]),
    "split": lambda tf, x: tf.split(x, 2, axis=-1),
    "split_v": lambda tf, x: tf.split(x, [1, -1, 2]),
    "unstack": lambda tf, x: tf.unstack(x, axis=2),
    "squeeze": lambda tf, x: tf.squeeze(x),
    "squeeze_axis": lambda tf, x: tf.squeeze(x, [-2]),
    "expand_dims": lambda tf, x: tf.expand_dims(x, [-1]),
    "reverse": lambda tf, x: tf.reverse(x, [0, -1]),
}


@pytest.fixture
def tf():
    return needs.module("tensorflow")


def traced(tf, call, *more):
    """Return the graph of a call, and the operation that gives its result."""
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, SHAPE)
        result = call(tf, x, *(tf.compat.v1.placeholder(tf.int32, shape) for shape in more))
    return graph, tf.nest.flatten(result)[0].op


@pytest.mark.parametrize("name", CALLS)
def test_op_does_what_tensorflow_does(tf, name):
    graph, operation = traced(tf, CALLS[name])
    op = ps.tf.from_node(operation.node_def, graph.as_graph_def())
    assert op == ps.tf.from_node(operation, graph)
    x = numbered(SHAPE)
    expected = [piece.numpy() for piece in tf.nest.flatten(CALLS[name](tf, tf.constant(x)))]
    assert_same(tf.nest.flatten(op(x)), expected)


def test_constants_packed_beside_run_time_values_stay_known(tf):
    graph, operation = traced(tf, lambda tf, x, n: x[1:n, :, 0:3], ())
    op = ps.tf.from_node(operation, graph)
    assert op.args["begin"] == (1, 0, 0)
    assert op.args["end"] == (ps.UNKNOWN, 0, 3)


def test_fed_arguments_are_unknown(tf):
    graph, operation = traced(tf, lambda tf, x, n: tf.slice(x, n, tf.identity([1, 1, 1])), (3,))
    assert ps.tf.from_node(operation, graph) == ps.tf.Slice(ps.UNKNOWN, [1, 1, 1])
    graph, operation = traced(tf, lambda tf, x, n: tf.split(x, n), (2,))
    assert ps.tf.from_node(operation, graph) == ps.tf.SplitV([ps.UNKNOWN] * 2)


def test_short_constant_repeats_its_last_value(tf):
    graph, operation = traced(tf, lambda tf, x: tf.slice(x, [0, 0, 0], tf.constant(1, shape=[3])))
    definition = graph.as_graph_def()
    assert any(
        list(n.attr["value"].tensor.int_val) == [1] for n in definition.node if n.op == "Const"
    )
    assert ps.tf.from_node(operation.node_def, definition).args["size"] == (1, 1, 1)


def test_node_in_a_function_of_the_library(tf):
    graph, _ = traced(tf, lambda tf, x: tf.function(lambda y: y[2:5], autograph=False)(x))
    definition = graph.as_graph_def()
    (function,) = definition.library.function
    (node,) = [node for node in function.node_def if node.op == "StridedSlice"]
    assert ps.tf.from_node(node, definition) == ps.tf.StridedSlice([2], [5], [1])
    assert ps.tf.from_node(node, function) == ps.tf.StridedSlice([2], [5], [1])


def test_other_nodes_and_types_are_refused(tf):
    graph, operation = traced(tf, lambda tf, x: tf.abs(x))
    with pytest.raises(ps.SliceError, match="Abs, not one of"):
        ps.tf.from_node(operation, graph)
    with pytest.raises(TypeError, match="NodeDef"):
        ps.tf.from_node("strided_slice", graph)
    with pytest.raises(TypeError, match="GraphDef"):
        ps.tf.from_node(operation, None)


def test_what_a_function_s_caller_gives_is_not_read_as_0(tf):
    graph, _ = traced(tf, lambda tf, x: tf.function(lambda y: y[2:5], autograph=False)(x))
    (function,) = graph.as_graph_def().library.function
    (node,) = [node for node in function.node_def if node.op == "StridedSlice"]
    (begin,) = [each for each in function.node_def if node.input[1].startswith(f"{each.name}:")]
    begin.attr["value"].placeholder = "first"
    assert ps.tf.from_node(node, function) == ps.tf.StridedSlice(ps.UNKNOWN, [5], [1])
    node.attr["end_mask"].placeholder = "ends"
    with refused("unknown_value", "end_mask", "'ends'"):
        ps.tf.from_node(node, function)


def test_an_operation_in_a_branch_has_its_own_constants():
    tf = needs.module("tensorflow")
    inner = []

    def branch(x):
        inner.append(x[2:])
        return inner[-1]

    @tf.function(input_signature=[tf.TensorSpec([5])], autograph=False)
    def function(x):
        return x[1:], tf.cond(x[0] > 0, lambda: branch(x), lambda: x)

    outer = function.get_concrete_function().graph
    assert ps.tf.from_node(inner[0].op, outer)(range(5)).tolist() == [2, 3, 4]
