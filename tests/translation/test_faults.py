"""Translations keep clear of their targets' known faults. tests/differential runs them for real."""

import collections

import pytest

import pyslice as ps
from pyslice._dialects import dialect_named
from tests.support import known, small_ops
from tests.support.arrays import as_list, numbered
from tests.support.chains import draw_chain, result_of
from tests.support.effort import mostly_sweep
from tests.support.ops import as_dims, example_case, fault_warnings, make_op, translated
from tests.translation.brute import checked

ix = ps.index
MAX = 2**63 - 1
FAULTS = [(name, fault) for name in small_ops.DIALECTS for fault in dialect_named(name).faults]


def listed(result):
    return None if result is None else [(y.shape, y.tolist()) for y in as_list(result)]


def test_each_condition_of_the_tests_belongs_to_one_fault():
    keys = collections.Counter((name, fault.key) for name, fault in FAULTS)
    assert set(keys.values()) == {1}
    assert {(entry.dialect, entry.key) for entry in known.KNOWN} <= set(keys)


@pytest.mark.parametrize(("dialect", "fault"), FAULTS, ids=lambda each: getattr(each, "key", each))
def test_a_faults_example_is_warned_of_and_not_kept(dialect, fault):
    case, shape = (
        example_case(dialect, fault),
        as_dims(fault.example.declared or fault.example.shape),
    )
    try:
        op = make_op(case)
        op.plan(case["shape"])
    except ps.SliceError:
        assert not fault.spoils_results
        return
    assert any(fault.text in each for each in fault_warnings(op, shape)) == fault.spoils_results
    if fault.spoils_results and not fault.is_tolerated:
        try:
            assert op.to(dialect, shape).ops != (op,)
        except ps.SliceError as error:
            assert error.code == "untranslatable"
            assert fault.text in str(error)


@pytest.mark.parametrize("dialect", mostly_sweep(small_ops.DIALECTS))
def test_random_chains_keep_their_results(dialect):
    count = 0
    for source in (draw_chain(1, number) for number in range(200)):
        if isinstance(chain := translated(source, dialect), ps.Chain):
            count += 1
            for shape in source["shapes"]:
                assert listed(chain(numbered(shape))) == listed(result_of(source["steps"], shape))
    assert count > 80


@pytest.mark.parametrize(
    ("op", "shape", "expected"),
    [
        (ix[None], (3,), [ps.nd4j.StridedSlice([0, 0, 0, 1, 0, 0, 1, 1])]),
        (ix[None], (), [ps.nd4j.ExpandDims(0)]),
        (ix[::-1], ("n",), [ps.nd4j.Reverse([0])]),
        (ix[None], (1, 1), [ps.nd4j.StridedSlice([0, 0, 0, 1, 0, 0, 1, 1])]),
        (ps.tf.SplitV([1, 1], 1), ("n", 2), [ps.nd4j.Split(2, 1)]),
        (ps.tf.SplitV([-1]), ("n",), [ps.tf.Split(1)]),
        (ps.tf.Unpack(), ("n", 2), None),
        (ps.tf.Unpack(2), (2, "n"), [ps.tflite.SplitV([1, 1]), ps.tflite.Squeeze([0])]),
        (ix[:, 1:], (ps.Dim(1, 8), 4), [ps.migraphx.Slice([1], [1], [MAX])]),
        (ps.migraphx.Slice([0], [2], [1]), (3,), [ps.migraphx.Slice([0], [0], [0])]),
        (ix[None, None], (), [ps.migraphx.Unsqueeze([0]), ps.migraphx.Unsqueeze([1])]),
        (ix[-3:2], ("n",), [ps.openvino.Slice([-3], [2], [1], [0])]),
        (ps.numpy.Squeeze(), ("a", "b"), [ps.nd4j.Squeeze([0, 1])]),
    ],
)
def test_the_way_round(op, shape, expected):
    if expected is None:
        assert checked(op, op.dialect, shape) == "fault"
    else:
        assert list(checked(op, expected[0].dialect, shape).ops) == expected


@pytest.mark.parametrize(
    ("op", "shape", "dialect", "message"),
    [
        (ix[1:], (ps.Dim(1, 8),), "migraphx", "needs Slice.*length is a range.*as inputs"),
        (ix[:, ::2], ("n", 4), "migraphx", "needs Step.*every dynamic shape"),
        (ix[..., 1:], None, "nd4j", "overwrites the entries.*Give the shape a rank"),
        (ps.tf.SplitV([0, 2]), (2,), "nd4j", "size 0 is the whole input"),
        (ps.tf.SplitV([1, 2], 1), ("n", 3), "nd4j", r"empty input.*Dim\(1, None\)"),
        (ix[: 2**40], ("n",), "tflite", r"32 bits.*Dim\(0, 2\*\*31 - 1\)"),
        (ix[-3:2], (ps.Dim(1, 8),), "openvino", "leave out lengths.*without limits"),
        (ps.onnx.Slice([-2], [-9], [0], [-1]), ("n",), "onnx", "evaluator.*to_nodes"),
        (ps.torch.Squeeze(0).then(ix[..., 1:]), ("n", 3), "paddle", "count their axes wrongly"),
        (ix[1:], (2,) * 7, "paddle", "rank 6 at most"),
    ],
)
def test_a_refusal_names_the_fault(op, shape, dialect, message):
    with pytest.raises(ps.SliceError, match=f"no exact form in {dialect}: .*{message}") as caught:
        op.to(dialect, shape)
    assert caught.value.code == "untranslatable"
