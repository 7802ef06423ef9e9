"""Special values mean the same in a bound that is known and in one that is an expression.

The core's formulas are evaluated on plain integers here, so nothing else comes between them and
the reference.
"""

import itertools
import operator

import numpy as np
import pytest

import pyslice as ps
from pyslice import UNKNOWN, _pyslice
from pyslice._enums import Operator
from tests.support.reference import REFERENCE

FUNCTIONS = {
    Operator.ADD: operator.add,
    Operator.SUBTRACT: operator.sub,
    Operator.MULTIPLY: operator.mul,
    Operator.DIVIDE: operator.floordiv,
    Operator.MIN: min,
    Operator.MAX: max,
    Operator.AT_LEAST: operator.ge,
    Operator.EQUAL: operator.eq,
    Operator.BOTH: operator.and_,
    Operator.EITHER: operator.or_,
    Operator.CHOOSE: lambda condition, chosen, otherwise: chosen if condition else otherwise,
}
INTEGERS = tuple(FUNCTIONS[each] for each in Operator)
BOUNDS = [*range(-6, 7), 2**31 - 1, 2**63 - 1]

# Each op has the names of its start and its stop, and its other arguments.
OPS = [
    ("tf.Slice", "begin", "size", {}),
    ("jax.Slice", "start_indices", "limit_indices", {"strides": [2]}),
    ("tflite.StridedSlice", "begin", "end", {"strides": [1], "shrink_axis_mask": 1}),
    ("paddle.Slice", "starts", "ends", {"axes": [0], "decrease_axis": [0], "infer_flags": [-1]}),
    ("onnxruntime.Slice", "starts", "ends", {"axes": [0], "steps": [1]}),
    ("onnxruntime.Slice", "starts", "ends", {"axes": [0], "steps": [-2]}),
    ("nd4j.StridedSlice", "begin", "end", {"iargs": [0] * 5, "strides": [1]}),
    ("nd4j.StridedSlice", "begin", "end", {"iargs": [0] * 5, "strides": [-2]}),
]


def by_reference(dialect, name, args, length):
    try:
        return np.ravel(REFERENCE[dialect][name](np.arange(length), **args)).tolist()
    except (ValueError, IndexError):
        return None


def by_formulas(dialect, name, args, start, stop, length):
    try:
        op = getattr(getattr(ps, dialect), name)(**args)
    except ps.SliceError:
        return None
    question = (INTEGERS, op, 1, 0, start, stop, length)
    taken = _pyslice.formulate_entry(*question)
    if not taken.holds or (taken.size > 0 and not _pyslice.formulate_run_check(*question)):
        return None
    step = _pyslice.trace_slice(op, 1).entries[0].rule.step
    return [taken.first + i * step for i in range(taken.size)]


@pytest.mark.parametrize(("op", "start_name", "stop_name", "others"), OPS)
def test_formulas_take_what_the_reference_takes(op, start_name, stop_name, others):
    dialect, name = op.split(".")
    for start, stop, length in itertools.product(BOUNDS, BOUNDS, range(5)):
        known = {start_name: [start], stop_name: [stop], **others}
        expected = by_reference(dialect, name, known, length)
        for hidden in [(), (start_name,), (stop_name,), (start_name, stop_name)]:
            args = known | {each: [UNKNOWN] for each in hidden}
            found = by_formulas(dialect, name, args, start, stop, length)
            assert found == expected, (known, hidden, length)
