"""Arguments that run code of their own while they are read."""

import contextlib
import inspect
import itertools
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pyslice as ps
from pyslice._pyslice import constructors
from tests.robustness.child import isolated, small_frames

X = np.arange(24.0).reshape(4, 6)


class Meddler:
    """An integer that does `deed` when it is read."""

    def __init__(self, value, deed):
        self.value, self.deed = value, deed

    def __index__(self):
        self.deed()
        return self.value

    def __float__(self):
        return float(self.__index__())


class Planted(BaseException):
    """No handler of ordinary errors may swallow it."""


def explode(*_):
    raise Planted


TAKERS = {
    "begin": lambda n, out: ps.strided_slice(X, [n], [4], out=out),
    "mask": lambda n, out: ps.strided_slice(X, [0], [4], end_mask=n, out=out),
    "bit": lambda n, out: ps.strided_slice(X, [0], [4], end_mask=[n], out=out),
    "size": lambda n, out: ps.slice(X, [0, 0], (4, n), out=out),
    "axis": lambda n, out: ps.split_v(X, [4], n, out=[out]),
    "shape": lambda n, out: ps.slice_grad(X, (4, n), [0, 0], [4, 6], out=out),
    "object array": lambda n, out: ps.tf.Slice(np.array([0, n], object), [1, 1]),
    "index": lambda n, out: ps.index[1:n],
    "plan": lambda n, out: ps.index[1:].plan([n]),
    "layout": lambda n, out: ps.index[1:].plan([3]).layout([1], n),
    "inference": lambda n, out: ps.index[1:].shape(("batch", n)),
    "dim": lambda n, out: ps.Dim(0, n),
    "threads": lambda n, out: ps.set_num_threads(n),
}


@pytest.mark.parametrize("taker", TAKERS)
def test_an_index_that_raises(taker):
    out = np.full_like(X, -1)
    with pytest.raises(Planted):
        TAKERS[taker](Meddler(0, explode), out)
    with pytest.raises(TypeError):
        TAKERS[taker](Meddler("no integer", int), out)
    assert (out == -1).all()


def set_in_place(array, name, value):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        setattr(array, name, value)


CHANGES = {
    "shrink": lambda x: x.resize((2, 2), refcheck=False),
    "grow": lambda x: x.resize((400, 600), refcheck=False),
    "empty": lambda x: x.resize((0, 0), refcheck=False),
    "reshape": lambda x: set_in_place(x, "shape", (3, 2, 4)),
    "retype": lambda x: set_in_place(x, "dtype", np.uint8),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("copy", [None, True])
def test_an_index_that_changes_the_input(change, copy):
    x = X.copy()
    result = ps.strided_slice(x, [1, Meddler(1, lambda: change(x))], [9, 9], copy=copy)
    assert_array_equal(result, x[1:9, 1:9], strict=True)
    x = X.copy()
    pieces = ps.split_v(x, [0, -1], Meddler(1, lambda: change(x)), copy=copy)
    assert_array_equal(pieces[1], x, strict=True)


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("victim", ["dy", "out"])
def test_an_index_that_changes_a_gradient_or_its_destination(change, victim):
    arrays = {"dy": X.copy(), "out": np.zeros_like(X)}
    shape = (4, Meddler(6, lambda: change(arrays[victim])))
    with pytest.raises((ps.SliceError, TypeError), match=victim):
        ps.index[::-1].grad(arrays["dy"], shape, out=arrays["out"])
    assert not arrays["out"].any()


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_cast_that_changes_the_destination(change):
    """The elements of an object array run code after every check has been made."""
    writers = [
        lambda source, out: ps.index[::-1](source, out=out, dtype=float),
        lambda source, out: ps.split_v(source, [4], out=[out], dtype=float),
        lambda source, out: ps.index[::-1].grad(source, X.shape, out=out, dtype=float),
    ]
    for write in writers:
        source, out = X.astype(object), np.zeros_like(X)
        source[1, 1] = Meddler(7, lambda out=out: change(out))
        with pytest.raises(ValueError):
            write(source, out)


def test_a_dtype_that_changes_the_input():
    class Describer:
        @property
        def dtype(self):
            CHANGES["shrink"](x)
            return np.dtype(np.float32)

    x = X.copy()
    assert_array_equal(ps.index[::-1](x, dtype=Describer()), x[::-1].astype("f4"), strict=True)


@pytest.mark.parametrize("deed", [list.clear, list.reverse, lambda items: items.extend([0] * 999)])
def test_an_index_that_changes_its_list(deed):
    begin = [None, 2]
    begin[0] = Meddler(1, lambda: deed(begin))
    assert_array_equal(ps.slice(X, begin, [-1, -1]), X[1:, 2:])
    shape = [None, 6]
    shape[0] = Meddler(4, lambda: deed(shape))
    assert ps.index[1:].plan(shape).shape == (3, 6)


@pytest.mark.parametrize("stranger", [None, 7, "text", np.zeros(1)], ids=repr)
def test_an_index_that_changes_a_list_of_arrays(stranger):
    outs = [np.zeros((1, 6)), np.zeros((3, 6))]
    axis = Meddler(0, lambda: outs.__setitem__(1, stranger))
    with pytest.raises((ps.SliceError, TypeError)):
        ps.split_v(X, [1, 3], axis, out=outs)
    assert not outs[0].any()
    dys = [X[:1], X[1:]]
    with pytest.raises((ps.SliceError, TypeError)):
        ps.split_v_grad(dys, (4, Meddler(6, dys.clear)), [1, 3])


def test_an_index_that_calls_back():
    inner = Meddler(1, lambda: ps.strided_slice(X, [3, 3], [0, 0], [-1, -1], copy=True))
    assert_array_equal(ps.slice(X, [2, inner], [1, inner]), X[2:3, 1:2])


@small_frames
@isolated
def test_an_index_that_calls_back_for_ever():
    def descend():
        take(endless, X.copy())

    endless = Meddler(0, descend)
    for take in TAKERS.values():  # noqa: B007
        with pytest.raises(RecursionError):
            descend()


@small_frames
@pytest.mark.sweep
@isolated
def test_other_methods_that_call_back_for_ever():
    class Endless:
        def __len__(self):
            return call(self)

        def __getitem__(self, place):
            return 0

    class EndlessArray:
        def __array__(self, dtype=None, copy=None):
            return call(self)

    class EndlessType:
        @property
        def dtype(self):
            return call(self)

    def in_object_array(item):
        array = np.empty(1, object)
        array[0] = item
        return array

    number = Meddler(0, lambda: call(number))
    for endless, call in [
        (Endless(), lambda begin: ps.slice(X, begin, [1, 1])),
        (EndlessArray(), lambda begin: ps.slice(X, begin, [1, 1])),
        (EndlessArray(), lambda x: ps.slice(x, [0], [1])),
        (EndlessArray(), lambda dy: ps.split_v_grad([dy], (1,), [1])),
        (EndlessArray(), lambda value: ps.index[:].assign(X.copy(), value)),
        (EndlessType(), lambda dtype: ps.slice(X, [0, 0], [1, 1], dtype=dtype)),
        (number, lambda item: ps.slice(in_object_array(item), [0], [1], dtype=float)),
    ]:
        with pytest.raises((RecursionError, TypeError)):  # NumPy 1 hides a dtype's own error
            call(endless)


class Liar:
    """A sequence whose length is not its number of items."""

    def __init__(self, length, items):
        self.length, self.items = length, items

    def __len__(self):
        return self.length

    def __getitem__(self, place):
        return self.items[place]

    def __iter__(self):
        return itertools.repeat(0)


class Talkative(np.ndarray):
    def tolist(self):
        return [1] * 5000


def holding(value):
    array = np.empty((), object)
    array[()] = value
    return array


def hostile_values():
    nest = []
    nest.append(nest)
    record = np.ones((), [(f"f{i}", "i8") for i in range(3000)])
    return [
        *(Liar(2, [1]), Liar(1, [1] * 5000), Liar(2**62, [1]), Liar(2**64, []), Liar(-1, [])),
        *(np.ones(2, int).view(Talkative), np.ones((), int).view(Talkative), record, record[None]),
        *(holding((1,) * 5000), holding([1] * 5000), [holding((1,) * 5000)], holding(None)),
        *(
            np.ma.array([1, 2], mask=[0, 1]),
            np.ma.masked,
            np.ones((1, 1, 1), int),
            np.ones(0, "V0"),
        ),
        *(nest, {0: 1}, {1}, iter([1]), "1", b"1", bytearray(1), memoryview(b"1"), range(2**70)),
        *(1 << 10**5, -(1 << 10**5), [2**64], np.uint64(2**64 - 1), 1e300, [float("nan")], 1j),
        *(
            None,
            ...,
            object(),
            int,
            True,
            [[]],
            [None],
            slice(1),
            ps.UNKNOWN,
            ps.index[1],
            ps.index,
        ),
    ]


def attempt(function, *args, **options):
    with contextlib.suppress(ValueError, IndexError, KeyError, OverflowError, TypeError):
        return function(*args, **options)
    return None


@pytest.mark.sweep
@isolated
def test_every_parameter_of_every_op_survives_hostile_values():
    """Getting to the end is the test: a crash or an odd exception fails it."""
    made = 0
    for constructor in (each for ops in constructors.values() for each in ops.values()):
        parameters = inspect.signature(constructor).parameters.values()
        required = [each.name for each in parameters if each.default is each.empty]
        for value, parameter in itertools.product(HOSTILE, parameters):
            for filler in (1, [1], value):
                op = attempt(
                    constructor, **dict.fromkeys(required, filler) | {parameter.name: value}
                )
                if op is not None:
                    made += 1
                    assert ps.from_dict(op.to_dict()) == op
                    attempt(op, X, copy=True)
    assert made > 1000


@isolated
def test_every_method_survives_hostile_values():
    op, split = ps.index[::-1], ps.tf.Split(2)
    plan = op.plan(X.shape)
    for value in HOSTILE:
        for call in (op.shape, split.shape, op.plan, op.then, op.requires, op.simplify, op.explain):
            attempt(call, value)
        for call in (plan.layout, ps.Chain, ps.from_dict, ps.Dim, ps.index.__getitem__):
            attempt(call, value)
        for option in ("copy", "out", "dtype", "order"):
            attempt(split, X, **{option: value})
        attempt(op.grad, X, value)
        attempt(op.to, value, X.shape)
        attempt(op.to, "onnx", value)
        attempt(ps.equivalent, op, value, X.shape)
        attempt(ps.equivalent, op, op, value)
        attempt(ps.strided_slice, X, value, value, value, begin_mask=value)
    assert_array_equal(X, np.arange(24).reshape(4, 6))


HOSTILE = hostile_values()
