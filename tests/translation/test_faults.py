"""Translations keep clear of their targets' known faults. tests/differential runs them for real."""

import collections
from functools import partial

import pytest

import pyslice as ps
from pyslice._dialects import dialect_named
from tests.support import known, reference, small_ops
from tests.support.arrays import as_list, numbered
from tests.support.cases import draw_case
from tests.support.chains import draw_chain, result_of
from tests.support.effort import mostly_sweep
from tests.support.libnd4j import AS_WRITTEN
from tests.support.ops import as_dims, example_case, fault_warnings, make_op, translated
from tests.translation.brute import checked

ix = ps.index
MAX = 2**63 - 1
FAULTS = [(name, fault) for name in small_ops.DIALECTS for fault in dialect_named(name).faults]


def listed(result):
    return None if result is None else [(y.shape, y.tolist()) for y in as_list(result)]


def in_libnd4j(ops, shape):
    models = [partial(AS_WRITTEN[op.name], **op.args) for op in ops]
    return listed(reference.run(models, numbered(shape)))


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


def test_translations_run_in_libnd4j_as_it_is_written(tier):
    count = 0
    for source in (draw_chain(2, number) for number in range(tier.count(2000))):
        if isinstance(chain := translated(source, "nd4j"), ps.Chain):
            count += 1
            for shape in source["shapes"]:
                right = listed(result_of(source["steps"], shape))
                assert in_libnd4j(chain.ops, shape) == right, (source, chain, shape)
    assert count > 0.9 * tier.count(2000)


def test_every_wrong_result_of_libnd4j_is_warned_of(tier):
    wrong = 0
    for case in (draw_case("nd4j", 0, number) for number in range(tier.count(3000))):
        right = listed(result_of([case], case["shape"]))
        if right is not None and in_libnd4j([op := make_op(case)], case["shape"]) != right:
            wrong += 1
            assert fault_warnings(op, case["shape"]), case
    assert wrong > 10


def test_the_examples_of_libnd4j_go_wrong_in_it():
    for fault in dialect_named("nd4j").faults:
        if fault.spoils_results:
            case = example_case("nd4j", fault)
            right = listed(result_of([case], case["shape"]))
            assert in_libnd4j([make_op(case)], case["shape"]) != right, fault.key


@pytest.mark.parametrize(
    ("op", "shape", "expected"),
    [
        (ix[None], (3,), [ps.nd4j.StridedSlice([0, 0, 0, 1, 0, 0, 1, 1])]),
        (ix[None], (), [ps.nd4j.ExpandDims(0)]),
        (ix[::-1], ("n",), [ps.nd4j.Reverse([0])]),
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
        (ix[: 2**40], ("n",), "tflite", r"32 bits.*Dim\(0, 2\*\*31 - 1\)"),
        (ix[-3:2], (ps.Dim(1, 8),), "openvino", "leave out lengths.*without limits"),
        (ps.onnx.Slice([-2], [-9], [0], [-1]), ("n",), "onnx", "evaluator.*to_nodes"),
        (ix[1:], (2,) * 7, "paddle", "rank 6 at most"),
    ],
)
def test_a_refusal_names_the_fault(op, shape, dialect, message):
    with pytest.raises(ps.SliceError, match=f"no exact form in {dialect}: .*{message}") as caught:
        op.to(dialect, shape)
    assert caught.value.code == "untranslatable"
