from functools import partial

import pytest
from hypothesis import Phase, find, given, settings

import pyslice as ps
from pyslice.testing import CheckError, strategy
from tests.support.effort import EFFORT, mostly_sweep
from tests.support.ops import CONSTRUCTORS, name_of
from tests.testing import kernels

KERNELS = [
    (ps.onnx.Slice, kernels.onnx_slice),
    (ps.tf.StridedSlice, kernels.tf_strided_slice),
    (ps.tf.SplitV, kernels.tf_split_v),
]
SEARCH = settings(max_examples=2000, phases=[Phase.generate, Phase.shrink])


@pytest.mark.parametrize("valid", [True, False])
@pytest.mark.parametrize(("constructor", "kernel"), KERNELS)
def test_a_right_kernel_agrees_on_what_is_drawn(constructor, kernel, valid):
    @settings(max_examples=20 * EFFORT)
    @given(strategy(constructor, valid=valid, max_rank=3, dtypes=["int16"]))
    def run(case):
        assert (case.error is None) == valid and len(case.shape) <= 3 and case.dtype == "int16"
        case.check(kernel)

    run()


@pytest.mark.parametrize("constructor", mostly_sweep(CONSTRUCTORS), ids=name_of)
def test_every_op_has_both_strategies(constructor):
    for valid in (True, False):
        first = settings(phases=[Phase.generate])
        case = find(strategy(constructor, valid=valid), lambda case: True, settings=first)
        assert (case.error is None) == valid


def fails(kernel, case):
    try:
        case.check(kernel)
    except CheckError:
        return True
    return False


@pytest.mark.sweep
def test_a_wrong_answer_shrinks_to_one_short_axis():
    kernel = partial(kernels.onnx_slice, positions=kernels.numpy_positions)
    case = find(strategy(ps.onnx.Slice), partial(fails, kernel), settings=SEARCH)
    assert case.shape == (1,) and case.dtype == "float32"
    assert (case.args["starts"], case.args["ends"], case.args["steps"]) == ((-2,), (-2,), (-1,))


def test_a_missed_refusal_shrinks_too():
    kernel = partial(kernels.tf_split_v, fits=lambda sizes, length: sum(sizes) <= length)
    case = find(strategy(ps.tf.SplitV, valid=False), partial(fails, kernel), settings=SEARCH)
    assert case.shape in [(1,), (2,)] and len(case.args["size_splits"]) == 1


def test_bad_arguments_are_refused_at_once():
    with pytest.raises(TypeError, match="valid must be True or False"):
        strategy(ps.onnx.Slice, valid=None)
    with pytest.raises(TypeError, match="did you mean max_rank"):
        strategy(ps.onnx.Slice, maxrank=2)
