import inspect
import os
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import pyslice as ps
from pyslice._dialects import spelling_of
from pyslice.testing import CheckError, cases, parse_index
from pyslice.testing._edges import MOVE_CLASSES
from pyslice.testing._generating.drawing import SeededSource
from pyslice.testing._generating.respelling import respelled
from pyslice.testing._generating.spans import sketches_of
from pyslice.testing._generating.stream import edge_classes
from pyslice.testing._generating.tuned import random_pattern
from pyslice.testing._limits import CaseLimits
from tests.support.effort import EFFORT, mostly_sweep
from tests.support.ops import CONSTRUCTORS, name_of
from tests.testing import kernels
from tests.testing.tuned.trials import index_of


@pytest.mark.parametrize("constructor", mostly_sweep(CONSTRUCTORS), ids=name_of)
def test_200_cases_of_every_op_cover_every_edge_class_and_vary_every_parameter(constructor):
    drawn = cases(constructor, cases=200 * EFFORT, refusals=True)
    classes = edge_classes(constructor, True) | edge_classes(constructor, False)
    assert edges_of(drawn[:200]) >= classes
    valid = [case for case in drawn if case.error is None]
    assert len({case.id for case in drawn}) == len(drawn) > len(valid) > len(drawn) // 2
    assert {type(case.op) for case in valid} == {constructor}
    for name in inspect.signature(constructor).parameters:
        assert len({case.args[name] for case in valid}) > 1, f"{name} never varies"
    known = edge_classes(constructor, True) | MOVE_CLASSES
    assert edges_of(valid) <= known
    for case in drawn[:: len(drawn) // 12]:
        case.check(lambda x, **args: constructor(**args)(x))
    with pytest.raises(CheckError, match="accepted invalid arguments"):
        next(case for case in drawn if case.error).check(lambda x, **args: x)
    with pytest.raises(CheckError, match="it raised ZeroDivisionError"):
        valid[-1].check(lambda x, **args: 1 / 0)


@pytest.mark.parametrize("case", cases(ps.tf.Slice, cases=4))
def test_cases_feed_parametrize_under_their_ids(case, request):
    assert request.node.name.endswith(f"[{case.id}]")
    np.testing.assert_array_equal(kernels.tf_slice(case.x, **case.args), case.expected, strict=True)


def test_an_id_depends_on_the_case_alone():
    """Users write ids down, so these may never change."""
    drawn = cases(ps.tf.Slice, seed=7, dtypes="float32", max_size=5)
    found = {(case.shape, case.args["begin"], case.args["size"]): case.id for case in drawn}
    assert found[(5,), (0,), (-1,)] == "tf.Slice-7e2521413832"


def test_cases_are_the_same_in_every_process():
    program = (
        "import pyslice as ps\n"
        "for op in ps.tflite.StridedSlice, ps.onnx.Split:\n"
        "    print(*(case.id for case in ps.testing.cases(op, cases=200, refusals=True)))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    ops = ps.tflite.StridedSlice, ps.onnx.Split
    assert printed.split() == [
        case.id for op in ops for case in cases(op, cases=200, refusals=True)
    ]


def test_a_seed_changes_only_the_random_cases():
    first, second = (set(cases(ps.tf.SplitV, cases=300, seed=seed)) for seed in (0, 1))
    assert 20 < len(first - second) < 100


def test_a_short_run_is_the_beginning_of_a_whole_one():
    whole, short = (cases(ps.tf.SplitV, cases=count, refusals=True) for count in (None, 200))
    assert short == whole[:200]


@pytest.mark.parametrize(
    "limits",
    mostly_sweep(
        [
            {"layouts": ["contiguous", "transposed", "broadcast"]},
            {"thorough": True},
            {"where": lambda case: len(case.shape) == 3},
        ]
    ),
)
def test_a_run_of_200_covers_what_the_limits_ask_for(limits):
    whole = cases(ps.tf.SplitV, **limits)
    for trait in (lambda case: case.dtype), (lambda case: case.layout):
        assert set(map(trait, whole[:200])) == set(map(trait, whole))
    assert edges_of(whole[:200]) >= {edge for edge in edges_of(whole) if "over 2**" in edge}


def edges_of(drawn):
    return {edge for case in drawn for edge in case.edges}


@pytest.mark.parametrize(
    "constructor", [ps.onnx.Slice, ps.numpy.Index, ps.numpy.Split, ps.onnx.Squeeze], ids=name_of
)
def test_a_kernel_that_takes_nothing_empty_gets_no_empty_list(constructor):
    def has_empty_list(case):
        return any(value in ((), "()") for value in case.args.values())

    draw = partial(cases, constructor, cases=400, max_size=999, refusals=True)
    assert any(map(has_empty_list, draw())) and not any(map(has_empty_list, draw(empty=False)))


@pytest.mark.parametrize(
    "constructor",
    mostly_sweep([ps.tf.StridedSlice, ps.onnx.Slice, ps.tf.Slice, ps.torch.Slice, ps.tf.SplitV]),
    ids=name_of,
)
def test_a_respelled_move_takes_the_same_elements(constructor):
    spelling, limits, source = spelling_of(constructor), CaseLimits(), SeededSource("test")

    def taken(sketch):
        x = np.arange(np.prod(sketch.shape)).reshape(sketch.shape)
        index = index_of(spelling.make(spelling.tidy(sketch)), x.shape)
        return [
            x[each].ravel().tolist() for each in (index if isinstance(index, list) else [index])
        ]

    changed = 0
    for _ in range(100 * EFFORT):
        plain = next(sketches_of(spelling, limits, random_pattern(source)))
        other = respelled(spelling, limits, plain, source)
        changed += other != plain
        assert taken(other) == taken(plain), (plain, other)
    assert changed > 50 * EFFORT


def test_most_cases_take_something():
    drawn = cases(ps.tf.StridedSlice)
    assert sum(kernels.tf_strided_slice(c.x, **c.args).size > 0 for c in drawn) > len(drawn) // 2


def test_a_small_space_gives_what_it_has():
    drawn = cases(ps.tf.ExpandDims, max_rank=1)
    assert sorted((case.shape, case.args["axis"]) for case in drawn) == [((), -1), ((), 0)]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "float16"])
def test_inputs_identify_their_elements(dtype):
    drawn = cases(ps.tf.Slice, cases=100, dtypes=dtype, max_size=70_000)
    assert max(case.x.size for case in drawn) > 256
    for case in drawn:
        assert all(x.shape == case.shape and x.dtype == dtype for x in case.inputs)
        labels = set(zip(*(x.ravel().tolist() for x in case.inputs), strict=True))
        assert len(labels) == case.x.size


def numbers(case):
    return [n for v in case.args.values() if v is not None for n in np.ravel(v).tolist()]


def has_multiples(case, multiples):
    """Judge by the positions of the elements that NumPy takes, on each of the last axes."""
    if len(case.shape) < len(multiples):
        return False
    for places, length, multiple in zip(
        np.indices(case.shape)[::-1], case.shape[::-1], multiples[::-1], strict=False
    ):
        taken = kernels.tf_strided_slice(places, **case.args).ravel()
        if length % multiple or len(set(taken)) % multiple or any(taken[:1] % multiple):
            return False
    return True


@pytest.mark.parametrize(
    ("limits", "holds"),
    mostly_sweep(
        [
            ({"min_rank": 4}, lambda case: len(case.shape) >= 4),
            ({"max_rank": 2}, lambda case: len(case.shape) <= 2 and case.expected.ndim <= 2),
            ({"dtypes": ["int8", "float64"]}, lambda case: case.dtype in (np.int8, np.float64)),
            ({"negative_steps": False}, lambda case: min(case.args["strides"] or [1]) >= 0),
            ({"unit_steps": True}, lambda case: set(case.args["strides"] or [1]) == {1}),
            (
                {"masks": False},
                lambda case: not any(v for n, v in case.args.items() if "mask" in n),
            ),
            ({"index_bits": 32}, lambda case: all(-(2**31) <= n < 2**31 for n in numbers(case))),
            ({"index_bits": 16}, lambda case: all(-(2**15) <= n < 2**15 for n in numbers(case))),
            ({"max_size": 12}, lambda case: case.x.size <= 12),
            ({"layouts": "reversed"}, lambda case: case.x.size < 2 or min(case.x.strides) < 0),
            ({"multiple_of": (2, 4)}, lambda case: has_multiples(case, (2, 4))),
            ({"empty": False}, lambda case: case.x.size and case.expected.size),
            (
                {"where": lambda case: len(case.args["end"]) == 2},
                lambda case: len(case.args["end"]) == 2,
            ),
        ]
    ),
)
def test_a_limit_holds_and_matters(limits, holds):
    drawn = cases(ps.tf.StridedSlice, cases=200, **{"max_size": 5000} | limits)
    assert len(drawn) == 200 and all(map(holds, drawn))
    assert not all(map(holds, cases(ps.tf.StridedSlice, cases=200, max_size=5000)))


def test_in_bounds_spares_a_kernel_that_neither_wraps_nor_clamps():
    def positions(start, end, step, length):
        kernels.require(0 <= min(start, end) <= max(start, end) <= length - (step < 0))
        kernels.require((end - start) * step >= 0)
        return range(start, end, step)

    kernel = partial(kernels.onnx_slice, positions=positions)
    report = ps.testing.check(kernel, ps.onnx.Slice, cases=300, in_bounds=True, max_size=999)
    assert len(report.passed) == 300
    assert {"end = D", "step < -1", "rank 6 or more", "empty result"} <= report.coverage.keys()
    with pytest.raises(CheckError):
        ps.testing.check(kernel, ps.onnx.Slice, cases=30, max_size=999)


@pytest.mark.external
@pytest.mark.parametrize("constructor", CONSTRUCTORS, ids=name_of)
def test_every_op_has_cases_under_the_limits_of_a_packed_kernel(constructor):
    drawn = cases(constructor, cases=40, in_bounds=True, multiple_of=4, max_size=4000)
    assert len(drawn) == 40 and not any(case.shape[-1] % 4 for case in drawn)


def test_a_kernel_of_one_rank_still_meets_every_edge_of_a_bound():
    def of_bounds(drawn):
        return {edge for case in drawn for edge in case.edges if edge.startswith(("start", "end"))}

    only_rank_4 = cases(ps.onnx.Slice, cases=200, min_rank=4, max_rank=4)
    assert of_bounds(only_rank_4) == of_bounds(cases(ps.onnx.Slice, cases=200))


def test_high_ranks_are_reached():
    assert {len(case.shape) for case in cases(ps.tf.Slice, cases=40, min_rank=20)} == {20}
    assert max(len(case.shape) for case in cases(ps.tf.Slice, cases=200, max_rank=32)) == 32


def test_an_invalid_case_has_arguments_but_no_result():
    case = next(case for case in cases(ps.onnx.Slice, cases=100, refusals=True) if case.op is None)
    assert list(case.args) == ["starts", "ends", "axes", "steps"]
    assert case.edges == {f"refused: {case.error.code}"}
    with pytest.raises(ps.SliceError):
        _ = case.expected


@pytest.mark.parametrize("constructor", [ps.tf.StridedSlice, ps.onnx.Split, ps.paddle.Slice])
def test_a_case_pickles(constructor):
    for case in cases(constructor, cases=100, refusals=True):
        twin = pickle.loads(pickle.dumps(case))
        assert (twin.id, twin.args, twin.edges) == (case.id, case.args, case.edges)


def test_a_case_cannot_be_changed():
    case = cases(ps.onnx.Slice, cases=1)[0]
    case.x[...] = 0
    assert case.x.any()
    with pytest.raises(TypeError):
        case.args["starts"] = ()
    with pytest.raises(AttributeError):
        case.shape = ()


def test_parse_index():
    assert parse_index("1:, ..., None, -1, ::0") == np.s_[1:, ..., None, -1, ::0]
    assert parse_index("()") == ()
    with pytest.raises(ValueError, match=r"index\[1\] is 'x'"):
        parse_index("0, x")
