"""libnd4j's faults, in a restatement of its source and in answers that were recorded from it."""

import itertools
from functools import partial

import numpy as np
import pytest

import pyslice as ps
from pyslice._dialects import dialect_named
from tests.support import needs, reference
from tests.support.arrays import numbered, positions
from tests.support.cases import draw_case
from tests.support.chains import draw_chain, result_of
from tests.support.expressions import comparable
from tests.support.libnd4j import AS_WRITTEN
from tests.support.ops import example_case, fault_warnings, fitting_shapes, make_op, translated

ix = ps.index


def run(ops, x):
    return reference.run([partial(AS_WRITTEN[op.name], **op.args) for op in ops], x)


def in_libnd4j(ops, shape):
    return comparable(run(ops, numbered(shape)))


def right_result(case):
    return comparable(result_of([case], case["shape"]))


def test_translations_run_in_libnd4j_as_it_is_written(tier):
    count = 0
    for source in (draw_chain(2, number) for number in range(tier.count(2000))):
        if isinstance(chain := translated(source, "nd4j"), ps.Chain):
            count += 1
            for shape in source["shapes"]:
                right = comparable(result_of(source["steps"], shape))
                assert in_libnd4j(chain.ops, shape) == right, (source, chain, shape)
    assert count > 0.8 * tier.count(2000)


def test_every_wrong_result_of_libnd4j_is_warned_of(tier):
    wrong = 0
    for case in (draw_case("nd4j", 0, number) for number in range(tier.count(3000))):
        right = right_result(case)
        if right is not None and in_libnd4j([op := make_op(case)], case["shape"]) != right:
            wrong += 1
            assert fault_warnings(op, case["shape"]), case
    assert wrong > 10


def test_the_examples_of_libnd4j_go_wrong_in_it():
    for fault in dialect_named("nd4j").faults:
        if fault.spoils_results:
            case = example_case("nd4j", fault)
            assert in_libnd4j([make_op(case)], case["shape"]) != right_result(case), fault.key


@pytest.mark.parametrize(
    "index", [np.s_[None], np.s_[:, None], np.s_[..., None], np.s_[:, 1:], np.s_[1:, 1:]], ids=str
)
def test_a_matrix_may_be_one_by_one_or_empty(index):
    for shape in itertools.product(("a", 1, ps.Dim(1, None)), ("b", 1, ps.Dim(0, 1))):
        ops = ix[index].to("nd4j", shape).ops
        for concrete in fitting_shapes(shape, 2):
            assert in_libnd4j(ops, concrete) == comparable(numbered(concrete)[index]), (ops, shape)


def test_a_way_round_obeys_the_options():
    with pytest.raises(ps.SliceError, match="masks=False"):
        ix[None].to("nd4j", ("a", "b"), masks=False)


@pytest.mark.parametrize(
    ("op", "shape", "options"),
    [
        (ix[1::2], (ps.Dim(1, None),), {"masks": False}),
        (ix[1:], ("n",), {"masks": False}),
        (ps.nd4j.StridedSlice([0] * 5, [1], [-1], [1]), ("n",), {}),
        (ps.nd4j.StridedSlice([0] * 5, [1], [-1], [1]), (5,), {}),
        (ps.nd4j.StridedSlice([0] * 5, [1], ["k - 1; k=0:5"], [1]), (5,), {}),
    ],
    ids=str,
)
def test_no_translation_needs_an_end_of_minus_one_to_be_the_length(op, shape, options):
    """The library of 2021 takes 1, 2, 3 for `1:-1` on 5 elements."""
    try:
        ops = op.to("nd4j", shape, **options).bind(k=0).ops
    except ps.SliceError as error:
        assert "masks=False" in str(error)
        return
    assert all(-1 not in (each.args.get("end") or ()) for each in ops)


@pytest.mark.parametrize(
    ("op", "shape"),
    [
        (ps.nd4j.StridedSlice([0, 0, 1, 0, 0, 1, 0, 1]), (2**31,)),
        (ps.nd4j.Slice([1], [-1]), (ps.Dim(1, 2**40),)),
        (ps.nd4j.SplitV([2**31, 1]), (2**31 + 1,)),
        (ps.nd4j.StridedSlice([0] * 5 + [0] * 32 + [1] * 64), (1,) * 32),
    ],
    ids=["stride", "size", "piece", "masks"],
)
def test_what_does_not_fit_32_bits_is_warned_of(op, shape):
    assert any("32 bits" in warning for warning in fault_warnings(op, shape))


@pytest.mark.external
def test_each_recorded_fault_is_warned_of_restated_and_avoided():
    cases = needs.outside_file("../nd4j_faults.jsonl")
    assert cases
    for case in cases:
        op, shape = make_op(case), case["shape"]
        right = right_result(case | op.to_dict())  # with the defaults
        assert fault_warnings(op, shape), case
        restated = in_libnd4j([op], shape)
        assert restated != right, case
        assert (restated is None) == (case["real"] in ("refused", "crash")), case
        try:
            ops = op.to("nd4j", shape).ops
        except ps.SliceError as error:
            assert "known fault" in str(error), case
        else:
            assert in_libnd4j(ops, shape) == right, (case, ops)


@pytest.mark.external
def test_each_deliberate_answer_is_restated_and_not_warned_of():
    cases = [case for case in needs.outside_file("nd4j.jsonl") if not case.get("error")]
    assert cases
    for case in cases:
        op = make_op(case)
        assert not fault_warnings(op, case["shape"]), case
        result, recorded = run([op], positions(case["shape"])), case["out"]
        pairs = zip(result, recorded, strict=True) if op._is_split else [(result, recorded)]
        for y, out in pairs:
            assert {"shape": list(y.shape), "flat": y.ravel().tolist()} == out, case
