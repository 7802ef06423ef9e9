"""Ops with expressions as ONNX models, run in onnxruntime."""

import numpy as np
import pytest

import pyslice as ps
from tests.support import expressions as ex
from tests.support import needs, runtimes
from tests.support.arrays import as_list, numbered
from tests.support.chains import result_of

pytestmark = pytest.mark.external

Index = ps.numpy.Index


def run(session, x, values, **more):
    feeds = {"x": x, **more} | {name: np.array(value, np.int64) for name, value in values.items()}
    return session.run(None, {each.name: feeds[each.name] for each in session.get_inputs()})


def test_every_kind_of_op():
    done = 0
    for steps, shape in [*ex.drawn(7, 3 * ex.KINDS), *ex.drawn(7, 40, chains=True)]:
        valid = ex.valid_results(steps, shape)
        try:
            model = ps.onnx.to_model(ex.op_of(steps), shape, "int64")
        except ps.SliceError as error:
            assert error.code == "untranslatable" or not valid, steps
            continue
        needs.module("onnx").checker.check_model(model, full_check=True)
        session = runtimes.session(model)
        done += 1
        for values, result in valid:
            got = run(session, numbered(ex.shape_at(shape, values)).astype(np.int64), values)
            got = got[0] if isinstance(got[0], list) else got
            assert ex.comparable(got) == ex.comparable(as_list(result)), (steps, shape, values)
    assert done > 130


def test_updates():
    for steps, shape in ex.drawn(8, len(ex.slices_of(0, 0, 1))):
        for values, taken in (valid := ex.valid_results(steps, shape)):
            if values is valid[0][0]:
                model = ps.onnx.to_model(ex.op_of(steps), shape, "int64", update=True)
                session = runtimes.session(model)
            x = numbered(ex.shape_at(shape, values)).astype(np.int64)
            value = np.array(-taken, np.int64)
            (got,) = run(session, x, values, value=value)
            assert got.tolist() == np.where(np.isin(x, taken), -x, x).tolist(), (steps, values)


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (ps.onnx.Slice([0], ["n + k"]), ["Slice"]),
        (ps.onnx.Slice(["-k"], [-(2**63)], None, [-1]), ["Slice"]),
        (ps.onnx.Split(["min(k, n)", "n - min(k, n)"]), ["Split"]),
        (
            ps.Chain([ps.onnx.Slice([0], [99]), Index("k:"), ps.onnx.Slice([0], ["n"])]),
            ["Slice"] * 3,
        ),
        (
            ps.Chain([Index("k:"), ps.onnx.Unsqueeze([0]), ps.onnx.Squeeze([0])]),
            ["Slice", "Unsqueeze", "Squeeze"],
        ),
    ],
    ids=str,
)
def test_an_op_of_onnx_is_its_own_node(op, expected):
    model = ps.onnx.to_model(op, (ps.Dim(0, 99, name="n"),))
    assert [node.op_type for node in model.graph.node if node.op_type in expected] == expected
    session = runtimes.session(model)
    for values in ex.all_values(4, "kn"):
        right = result_of([each.to_dict() for each in op.bind(**values).ops], [values["n"]])
        got = run(session, numbered([values["n"]]), values)
        assert ex.comparable(got) == ex.comparable(as_list(right))


def test_names_are_axes_or_scalar_inputs():
    model = ps.onnx.to_model(Index(":, total - seq:total + past"), (None, "total"))
    inputs = {each.name: each.type.tensor_type for each in model.graph.input}
    assert list(inputs) == ["x", "past", "seq"]
    assert (inputs["seq"].elem_type, len(inputs["seq"].shape.dim)) == (7, 0)
    with pytest.raises(ps.SliceError, match="'y' is the name of a tensor, and also"):
        ps.onnx.to_model(Index("y:"), (4,))
    with pytest.raises(ps.SliceError, match="a bound is computed, which takes opset 10"):
        ps.onnx.to_model(Index("k:"), (4,), opset=9)


@pytest.mark.parametrize("bound", ["(a - 7) // 2", "(a - 7) % 3", "a // (b - 3)", "a % (b - 3)"])
def test_division_rounds_down(bound):
    session = runtimes.session(ps.onnx.to_model(Index(f"{bound}:"), (20,), "int64"))
    x = np.arange(20)
    for values in ex.all_values(7, "ab"):
        if values["b"] != 3:
            assert run(session, x, values)[0].tolist() == x[ex.value_of(bound, values) :].tolist()


@pytest.mark.parametrize("k", [2**31 - 2, 2**31 - 1, 2**31, 2**32 + 1, 2**40])
def test_huge_values(k):
    """onnxruntime reads an end of 2**31 - 1 as open. An empty axis beside it costs no memory."""
    x = np.empty((0, 2**33), np.float32)
    for index in (":, :k", ":, min(k, 5):max(k - 3, 7)", ":, k // 3:-k % 2147483659"):
        session = runtimes.session(ps.onnx.to_model(Index(index), (0, None)))
        expected = x[ex.numbers_in(("", "", {"index": index}), {"k": k})["index"]]
        assert run(session, x, {"k": k})[0].shape == expected.shape, index


@pytest.mark.parametrize("text", [f"k:k + {2**63 - 1}", f"{2**50} * k:", "k * k * k * k:"])
@pytest.mark.parametrize("length", [5, "n"])
def test_a_bound_does_not_wrap_on_ordinary_values(text, length):
    needs.module("onnx")
    try:
        runtime = runtimes.session(ps.onnx.to_model(ps.index[text], (length,)))
    except ps.SliceError as error:
        assert error.code in ("overflow", "untranslatable")
        return
    x = np.arange(5, dtype="f4")
    for k in (0, 1, 2**13, 2**14, 2**16):
        assert run(runtime, x, {"k": k})[0].tolist() == eval(f"x[{text}]").tolist()


@pytest.mark.parametrize(("scale", "low"), [(2**62, -3), (2, 1 - 2**63)])
def test_a_bound_does_not_wrap_on_negative_values(scale, low):
    needs.module("onnx")
    op = ps.onnx.Slice([f"{scale} * k; k={low}:1"], [5])
    runtime, x = runtimes.session(ps.onnx.to_model(op, (5,))), np.arange(5, dtype="f4")
    for k in range(-3, 2):
        assert run(runtime, x, {"k": k})[0].tolist() == x[scale * k :].tolist()


def test_a_large_bound_is_written_where_its_range_lets_it_fit():
    needs.module("onnx")
    runtime = runtimes.session(ps.onnx.to_model(ps.index[f"{2**62} * k:; k=0:1"], (5,)))
    x = np.arange(5, dtype="f4")
    for k in (0, 1):
        assert runtime.run(None, {"x": x, "k": np.array(k)})[0].tolist() == x[2**62 * k :].tolist()
