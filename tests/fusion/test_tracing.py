"""A function is called on stand-ins at every use, and may do whatever Python allows around them."""

import collections
import copy
import functools
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy import ascontiguousarray

import pyslice as ps
from tests.fusion.plain import assert_fuses, by_plan, function_of
from tests.support.arrays import NUMBERS, OTHERS, filled
from tests.support.compare import assert_same, refused

X = filled((4, 6), "i2")
Pair = collections.namedtuple("Pair", ["left", "right"])


@ps.fuse
def turned(x, *, k=1):
    """Turns an array."""
    return np.rot90(x, k)


def mirrored(x):
    return x[::-1]


class Layer:
    width = 2

    @ps.fuse
    def crop(x):
        return x[1:]

    def __call__(self, x):
        return x[:, : self.width]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x,
        lambda x: [x, x],
        lambda x: (),
        lambda x: Pair(x[0], x.T),
        lambda x: np.arange(3),
        lambda x: [x[0, 0], x[1, ..., 1], np.float32(2)],
        lambda x: np.stack([x[0, 0], x[1, 1]]),
        lambda x: np.stack(list(reversed(x))),
        lambda x: np.concatenate(x.reshape(2, 2, -1), 1),
        lambda x: np.concatenate(collections.deque([x, x])),
        lambda x: np.atleast_2d(x[0], x)[0],
        lambda x: x[: len(x) // np.ndim(x)],
        lambda x: copy.copy(x)[1:],
        lambda x: copy.deepcopy(x)[1:],
        lambda x: x[1:] if isinstance(x, np.ndarray) else x,
        lambda x: x[1:] if isinstance(x.T, np.matrix | list) else x,
        lambda x: ps.slice(x, [1, 2], [2, -1]),
        lambda x: ps.strided_slice(x, [3], [0], [-2]),
        lambda x: ps.split_v(x, [1, -1]),
        lambda x: ps.index[1:].then(ps.tf.Split(3, 1))(x, dtype="f4"),
        lambda x: ps.index[::-2].plan(x.shape)(x),
        lambda x: ps.index[::-2].plan(x.shape).update(x, x[0]),
        lambda x: ps.index[1:].then(ps.index[:, None, ::-4]).update(x, [1, 2]),
        lambda x: ps.index[:4].update(np.zeros((5, 6)), x),
        functools.partial(np.roll, shift=2),
        Layer(),
        Layer().__call__,
    ],
)
def test_functions_of_many_kinds(function):
    assert assert_fuses(function, X).error is None


def test_results_share_no_memory():
    constant = np.arange(3)
    arrays = [X, constant, *ps.fuse(lambda x: [x, x, x[1:], constant, constant])(X)]
    plan = ps.fuse(lambda x: constant).plan(X.shape)
    arrays += [plan(X), plan(X)]
    for place, array in enumerate(arrays):
        assert not any(np.shares_memory(array, other) for other in arrays[:place])


def test_a_function_without_inputs():
    assert_fuses(lambda *, n: np.arange(n), n=3)


def in_a_helper(x):
    return np.ascontiguousarray(x.T)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.ascontiguousarray(x.T),
        lambda x: np.ascontiguousarray(x.T).reshape(-1)[3:],
        lambda x: np.ascontiguousarray(x[0, 0, ...], dtype="f4"),
        lambda x: np.ascontiguousarray(a=x),
        lambda x: [ascontiguousarray(x[::2]), np.ascontiguousarray(np.eye(2).T)],
        lambda x: in_a_helper(x)[1:],
        lambda x: ps.fuse(in_a_helper)(x)[1:],
        lambda x: ps.fuse(in_a_helper).plan(x.shape)(x)[1:],
        lambda x: np.ascontiguousarray(x.astype(x.dtype)),
        lambda x: np.ascontiguousarray(x).reshape(5),
        np.ascontiguousarray,
    ],
)
def test_ascontiguousarray_anywhere(function):
    numpys = np.ascontiguousarray
    assert_fuses(function, X)
    assert np.ascontiguousarray is numpys
    assert ascontiguousarray is numpys


@pytest.mark.parametrize(
    "text",
    [
        *("y[1:]", "y.T", "y.astype('f4')", "np.pad(y, 1)", "ps.index[0](y)", "y"),
        *("np.concatenate([x, y])", "np.stack([y, x])", "ps.index[:].update(x, y)"),
    ],
)
@pytest.mark.parametrize("ending", ["x", "x + 1"])
def test_a_stand_in_that_outlives_its_call_is_refused(text, ending):
    kept = []
    try:
        ps.fuse(lambda x: kept.append(x[::-1]) or function_of(ending)(x))(X.copy())
    except TypeError:
        assert ending == "x + 1"
    (stale,) = kept
    assert stale.shape == X.shape
    with pytest.raises(TypeError, match="another call"):
        ps.fuse(lambda x: function_of(text)(x, stale))(X)
    with pytest.raises(TypeError, match="another call"):
        turned(stale)


def test_a_stand_in_may_go_to_other_threads():
    def function(x):
        with ThreadPoolExecutor(4) as pool:
            return np.stack(list(pool.map(lambda k: np.roll(x, k)[::-1].T, range(60))))

    assert_fuses(function, X)


def test_a_thread_may_keep_a_stand_in_while_its_tape_runs():
    def use_until_refused(x):
        started.set()
        try:
            while True:
                x.transpose()
        except TypeError as error:
            return error

    def function(x):
        futures.append(pool.submit(use_until_refused, x))
        started.wait()
        return x.T

    large, futures, started = filled((700, 700), "f4"), [], threading.Event()
    with ThreadPoolExecutor(1) as pool:
        assert_same(ps.fuse(function)(large), large.T)
    assert "another call" in str(futures[0].result())


def test_threads_share_a_function_and_a_plan():
    fused = ps.fuse(lambda x: np.ascontiguousarray(x.T).astype("f2"))
    plan, numpys = fused.plan((90, 80)), np.ascontiguousarray

    def work(dtype):
        x = filled((90, 80), dtype)
        for call in (fused, plan):
            assert_same(call(x), x.T.astype("f2"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, ["f4", "f8", "i4", "u1", ">f4"] * 20))
    assert np.ascontiguousarray is numpys


def test_fused_functions_and_plans_are_part_of_an_outer_one():
    plan, join = turned.plan(X.shape, k=3), ps.fuse(lambda x, y: np.concatenate([x, y]))
    outer = ps.fuse(lambda x: [turned(turned(x, k=2)[1:]), plan(x), join(X, x), turned(X)])
    expected = [np.rot90(np.rot90(X, 2)[1:]), np.rot90(X, 3), np.tile(X, (2, 1)), np.rot90(X)]
    assert_same(outer(X), expected)
    assert_same(outer.plan(X.shape)(X), expected)
    assert_same(ps.fuse(turned)(X, k=2), np.rot90(X, 2))
    assert_same(ps.fuse(plan)(X), np.rot90(X, 3))
    with refused("shape_mismatch"):
        ps.fuse(lambda x: plan(x.T))(X)


def test_an_inner_function_gets_stand_ins_for_real_arrays_too():
    inner = ps.fuse(lambda x, y: np.concatenate([x[::-1], np.pad(y, ((0, 1), (0, 0)))]))
    plan = inner.plan(X.shape, X.shape)
    assert_fuses(lambda x: [inner(x, X), inner(X, x), plan(x, X), plan(X, x)], X)


def test_the_call_sees_a_changed_variable_and_a_plan_does_not():
    start, margin = 1, np.zeros((1, 6), "i2")
    fused = ps.fuse(lambda x: np.concatenate([x[start:], margin]))
    plan, before = fused.plan(X.shape), np.concatenate([X[1:], margin])
    assert_same(fused(X), before)
    start, margin[:] = 3, 7
    assert_same(fused(X), np.concatenate([X[3:], margin]))
    assert_same(plan(X), before)
    assert_same(plan(X.astype("f8")), before.astype("f8"))


def test_a_real_operand_counts_as_it_was_when_it_was_used():
    def function(x):
        row, parts, fill = np.zeros((1, 6), "i2"), [], np.zeros((), "i2")
        for value in range(3):
            row[:] = fill[...] = value
            parts.append(np.concatenate([x, row]))
            parts.append(np.pad(x, ((1, 0), (0, 0)), constant_values=fill))
            parts.append(ps.index[0].update(x, values := [value] * 6))
            values[0] = 99
        return parts

    assert_fuses(function, X)


def test_an_input_that_changes_during_the_call_is_refused():
    x = X.copy()
    with refused("shape_mismatch"):
        ps.fuse(lambda stand_in: x.resize(2, refcheck=False) or stand_in[::-1])(x)


@pytest.mark.parametrize("dtype", NUMBERS + OTHERS, ids=str)
@pytest.mark.parametrize(
    "text",
    [
        "np.concatenate([x, np.zeros((1, 6), x.dtype)])",
        "x[: x.dtype.itemsize]",
        "x.astype('f4' if x.dtype.kind in 'iub' else x.dtype)",
        "np.stack([x[:, :3], x[:, 3:]]).astype(x.dtype.newbyteorder('='), casting='equiv')",
        "np.pad(x, 1, 'wrap')",
        "np.pad(x, 1)",
        "ps.index[::2, 1].update(x, 3)",
        "ps.index[0, :2].update(x, (1, 2))",
        "ps.index[:0].update(x, np.ones(1, 'c8'))",
        "np.concatenate([x, x], dtype=x.dtype)",
    ],
)
def test_a_function_may_depend_on_the_dtype(text, dtype):
    assert_fuses(function_of(text), filled((4, 6), dtype))


@pytest.mark.parametrize("dtype", ["u1", "i8", ">f4", "S3", "M8[s]", ">M8[D]"])
@pytest.mark.parametrize(
    "text",
    [
        "np.concatenate([x.astype(str), x.astype('S1')])",
        "np.pad(x.astype('S'), 1, constant_values='abc')",
        "ps.index[0].update(x.astype(str), 'a' * 70)",
        "x[: x.astype(str).dtype.itemsize // 40]",
        "np.pad(x.astype('m8[h]').astype('m8'), 1)",
    ],
)
def test_a_dtype_without_a_size_or_unit_gets_numpys(text, dtype):
    assert_fuses(function_of(text), filled((4, 6), dtype, first=99))


@pytest.mark.parametrize(("dtype", "to"), [("O", str), ("O", "m8"), ("U4", "M8"), ("S4", ">M8")])
def test_a_size_or_unit_that_only_the_values_tell_is_refused(dtype, to):
    fused = ps.fuse(lambda x: x.astype(to))
    for call in (fused, by_plan(fused)):
        with pytest.raises(TypeError, match="complete dtype"):
            call(filled((3,), dtype))


def test_a_plan_stores_the_very_object_that_it_was_given():
    layer = Layer()
    plan = ps.fuse(lambda x: ps.index[0].update(x, layer)).plan((2,))
    assert plan(np.zeros(2, object))[0] is layer


def test_a_shape_that_depends_on_the_dtype_is_unknown():
    assert ps.fuse(lambda x: x.astype(x.dtype).T).shape((2, 3)) == (3, 2)
    with refused("unknown_value", "x.dtype"):
        ps.fuse(lambda x: x[: x.dtype.itemsize]).shape((20,))


def test_a_plan_takes_more_dtypes_than_it_keeps():
    plan = ps.fuse(mirrored).plan((5,))
    for width in [*range(1, 50), 1]:
        assert_same(plan(x := filled((5,), f"S{width}")), x[::-1])


def test_a_fused_function_looks_like_its_own():
    assert (turned.__name__, turned.__doc__) == ("turned", "Turns an array.")
    assert isinstance(turned, ps.Fused)
    assert "turned" in repr(turned)


@pytest.mark.parametrize("fused", [turned, Layer.crop, ps.fuse(mirrored), ps.fuse(Layer())])
def test_a_fused_function_can_be_pickled_and_copied(fused):
    for twin in (pickle.loads(pickle.dumps(fused)), copy.copy(fused), copy.deepcopy(fused)):
        assert isinstance(twin, ps.Fused)
        assert_same(twin(X), fused._plain(X))


def test_a_plan_that_has_run_can_be_pickled_and_copied():
    plan = turned.plan(X.shape, k=3)
    plan(X)
    for twin in (pickle.loads(pickle.dumps(plan)), copy.copy(plan), copy.deepcopy(plan)):
        assert_same(twin(X), np.rot90(X, 3))


def test_an_inner_function_takes_a_named_dim_for_an_integer():
    drop = ps.fuse(lambda x, *, k: x[k:])
    (length,) = ps.fuse(lambda x: drop(x, k=x.shape[0] // 3)).shape(("n",))
    assert [length.at(n=n) for n in range(9)] == [len(range(n)[n // 3 :]) for n in range(9)]


def test_a_keyword_whose_default_is_no_integer_keeps_it_in_a_proof():
    def padded(x, *, mode="edge"):
        return np.pad(x, 1, mode)

    assert ps.equivalent(padded, lambda x: np.concatenate([x[:1], x, x[-1:]]), (5,))
