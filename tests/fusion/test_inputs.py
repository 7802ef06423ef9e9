"""Fused functions on every kind of input and `out` but exact ndarrays and Dask arrays."""

import array
import functools
import tracemalloc

import numpy as np
import pytest

import pyslice as ps
from tests.support import needs
from tests.support.arrays import as_list, numbered
from tests.support.compare import assert_same, refused
from tests.support.foreign import Interface, Tagged, Wrapper, count_reads, h5_file, masked, store
from tests.support.functions import draw_function

__all__ = ["h5_file", "store"]  # the fixtures
external = pytest.mark.external


@pytest.fixture(params=["call", "plan"])
def run(request):
    """Runs a function fused, or through its plan."""

    def run(function, *arrays, **out):
        g = ps.fuse(function)
        if request.param == "plan":
            g = g.plan(*[x.shape if hasattr(x, "shape") else np.shape(x) for x in arrays])
        return g(*arrays, **out)

    return run


@pytest.fixture
def torch():
    return needs.module("torch")


def rolled(first, second):
    return np.roll(first, 1)[::-1], np.stack([second, first]).T


def converter(module, name):
    return pytest.param(lambda x: getattr(needs.module(module), name)(x), marks=external, id=module)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        memoryview,
        Interface,
        Wrapper,
        converter("torch", "from_numpy"),
        converter("jax.numpy", "asarray"),
        converter("tensorflow", "Variable"),
        converter("pandas", "DataFrame"),
        converter("zarr", "array"),
    ],
)
def test_each_kind_alone_and_mixed(run, convert):
    x, y = numbered((3, 4)), numbered((3, 4), first=20)
    for given in ([convert(x), convert(y)], [x, convert(y)], [convert(x), y.tolist()]):
        expected = rolled(*map(np.asarray, given))
        assert_same(list(run(rolled, *given)), list(expected))


def test_scalars_and_bytes():
    found = ps.fuse(lambda a, b, c: np.hstack([a, b[::-1], c]))(np.uint8(1), b"\2\3", True)
    assert_same(found, np.array([1, 3, 2, 1], "u1"))


def test_errors_name_the_parameter():
    def function(image, *others, k=0):
        return image

    ragged = [[1], [2, 3]]
    for wrapped, given, name in [
        (function, [ragged], "image"),
        (function, [1, 2, ragged], "others[1]"),
        (functools.partial(lambda a, b: b, 0), [ragged], "b"),
        (lambda a: a, [1, ragged], "input 1"),
    ]:
        with refused("invalid_argument", f"{name} does not convert"):
            ps.fuse(wrapped)(*given)
    with refused("shape_mismatch", "others[0] has shape (1,)"):
        ps.fuse(function).plan((), (2,))(0, [1])


# ---- Subclasses ----


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("convert", [masked, lambda x: x.view(Tagged), np.asmatrix])
def test_a_subclass_gives_what_the_plain_function_does(run, convert):
    compared = 0
    # One call can give a matrix three axes. NumPy writes out of bounds if the next transposes it.
    lines = 1 if convert is np.asmatrix else 2
    for seed in range(60):
        shapes = [(3, 4)] * (1 + seed % 2)
        drawn = draw_function(seed, shapes=shapes, lines=lines, dtypes=["i2", ">f4"])
        function = functools.partial(drawn.function, **drawn.integers)
        *others, last = drawn.inputs()
        given = [*others, convert(last)]
        try:
            expected = as_list(function(*given))
        except (ValueError, IndexError, TypeError) as error:  # A matrix must have two axes.
            with pytest.raises(type(error)):
                run(function, *given)
            continue
        found = as_list(run(function, *given))
        expected = [
            each.A if type(each) is np.matrix and each.ndim != 2 else each for each in expected
        ]
        assert_same(found, expected, drawn)
        assert all(each.flags.c_contiguous and each.flags.writeable for each in found)
        assert not any(np.shares_memory(each, x) for each in found for x in given)
        compared += 1
    assert compared > 40


def test_a_mask_is_copied_and_one_element_is_an_array(run):
    x = np.ma.array([1, 2, 3], "i2", mask=[True, False, False], fill_value=7)
    whole, hidden, shown = run(lambda x: (x[::-1], x[0], x[1]), x)
    assert_same(whole, x[::-1])
    assert whole.fill_value == 7
    assert not np.shares_memory(whole.mask, x.mask)
    assert_same([hidden, shown], [x[0, ...], np.array(2, "i2")])


def test_a_subclass_meets_the_same_refusals(run):
    with pytest.raises(TypeError, match="cannot be fused"):
        run(lambda x: x + 1, masked(numbered((4,))))


def test_a_masked_out_takes_the_mask(run):
    x, out = masked(numbered((2, 3))), np.ma.zeros((3, 2), "f4")
    assert run(lambda x: x.T, x, out=out) is out
    assert_same(out, x.T)
    run(lambda x: x.T, x.data, out=out)
    assert out.tolist() == x.data.T.tolist()


def peak_of(call):
    call()  # This loads the modules.
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_memory_map_is_read_and_written_in_place(run, tmp_path):
    x, out = (np.memmap(tmp_path / name, "u1", "w+", shape=(1024, 1024)) for name in "ab")
    x[5, :3] = [1, 2, 3]
    assert_same(run(lambda x: x.T[2::-1, 5], x), np.array([3, 2, 1], "u1"))
    assert peak_of(lambda: run(lambda x: x.T, x, out=out)) < x.size // 8
    assert out[:3, 5].tolist() == [1, 2, 3]


# ---- Destinations ----


def test_buffers_as_out(run):
    x, outs = numbered((4,), "u1"), (bytearray(4), array.array("d", [0, 0]))
    assert run(lambda x: [x[::-1], x[:2]], x, out=outs) is outs
    assert (list(outs[0]), list(outs[1])) == ([4, 3, 2, 1], [1, 2])
    assert ps.fuse(lambda x: np.roll(x, 1))(outs[0], out=outs[0]) == bytearray([1, 4, 3, 2])


def test_a_bad_out_leaves_the_others_untouched(run):
    x, first = numbered((2,), "u1"), bytearray(2)
    twice = functools.partial(run, lambda x: (x, x), x)
    with refused("not_writable", "out[1]"):
        twice(out=[first, b"ab"])
    with refused("shape_mismatch", "out[1]"):
        twice(out=[first, bytearray(3)])
    with refused("overlap"):
        twice(out=[first, memoryview(first)])
    with refused("length_mismatch"):
        twice(out=[first])
    with pytest.raises(TypeError, match=r"out\[1\] must be an array"):
        twice(out=[first, [0, 0]])
    with pytest.raises(TypeError, match="out must be a list or a tuple"):
        twice(out=first)
    assert first == bytearray(2)


# ---- Tensors ----


@external
def test_a_tensor_out_needs_no_temporary(torch):
    x, outs = numbered((512, 512)), [torch.empty(512, 512), torch.empty(512, 512).T]
    one, two = ps.fuse(lambda x: x.T), ps.fuse(lambda x: (x.T, x[::-1]))
    for g, out in [(one, outs[0]), (two, outs)]:
        for call in (g, g.plan(x.shape)):
            assert peak_of(functools.partial(call, x, out=out)) < x.nbytes // 8
    assert_same([each.numpy() for each in outs], [x.T, x[::-1]])


@external
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_autograd_notices_a_write(run, torch, dtype):
    weight, saved = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weight * saved).sum()
    run(lambda x: x[::-1], numbered((3,), dtype), out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@external
def test_tensors_meet_the_refusals_of_an_op(run, torch):
    x, tracked = np.ones((2, 2), "f4"), torch.ones(2, 2, requires_grad=True)
    for tensor, words in [
        (tracked, r"second requires grad.*second\.detach\(\)"),
        (torch.ones(2, 2, device="meta"), "second is on the device meta"),
        (torch.eye(2).to_sparse(), r"second\.to_dense\(\)"),
    ]:
        with pytest.raises(TypeError, match=words):
            run(rolled, x, tensor)
    with refused("not_writable", "out requires grad"):
        run(lambda x: x, x, out=tracked)
    with torch.no_grad():
        assert_same(run(lambda x: x.T, tracked), x)


@external
@pytest.mark.parametrize("other", [np.asarray, masked])
def test_a_tensor_that_the_function_resizes_is_refused(torch, other):
    def function(x, y):
        tensor.resize_(10**6)
        return x[::-1]

    tensor = torch.ones(4)
    with refused("shape_mismatch", "x was resized"):
        ps.fuse(function)(tensor, other(np.ones(4)))
    tensor = torch.ones(4)
    with refused("shape_mismatch", "out has shape"):
        ps.fuse(function)(np.ones(4), other(np.ones(4)), out=tensor)


@external
def test_a_tensor_that_is_resized_while_out_is_read_is_refused(torch):
    class Resizing(Wrapper):
        def __array__(self, *args, **keywords):
            tensor.resize_(10**6)
            return super().__array__(*args, **keywords)

    g, resizing = ps.fuse(lambda x: [x, x]), Resizing(np.ones(4, "f4"))
    tensor = torch.ones(4)
    with refused("shape_mismatch", "x was resized"):
        g(tensor, out=[np.ones(4, "f4"), resizing])
    tensor = torch.ones(4)
    with refused("shape_mismatch", "out[0] was resized"):
        g(np.ones(4, "f4"), out=[tensor, resizing])


@external
def test_the_plain_function_never_holds_a_tensors_memory(torch):
    tensor, kept = torch.ones(4), []
    ps.fuse(lambda x, y: kept.append(x) or y)(tensor, masked(np.ones(4)))
    assert not np.shares_memory(kept[-1], tensor.numpy())


# ---- Zarr and h5py ----


@external
@pytest.mark.filterwarnings("ignore")
def test_random_functions_on_datasets(store):
    for seed in range(80):
        drawn = draw_function(seed, dtypes=["u1", "i4", "f4", "f8"])
        *others, last = drawn.inputs()
        found = ps.fuse(drawn.function)(*others, store(last), **drawn.integers)
        expected = drawn.function(*others, last, **drawn.integers)
        assert_same(as_list(found), as_list(expected), drawn)


@external
@pytest.mark.parametrize(
    ("function", "reads"),
    [
        (lambda x: np.pad(x[::-4, 3:5], 1), [6]),
        (lambda x: x.T[None].astype("f4")[0, 2:][:3, 7], [3]),
        (lambda x: np.stack([x[:2, :2], np.rot90(x)[:2, :2]]), [4, 4]),
        (lambda x: np.concatenate([x[:0], x[:1], x[5:5]]), [10]),
        (lambda x: (x.reshape(-1), np.tile(x, 2)[:, :20]), [120, 120]),
        (lambda x: np.zeros(x.shape), []),
    ],
)
def test_only_the_slices_of_a_dataset_are_read(run, store, monkeypatch, function, reads):
    values = numbered((12, 10), "f8")
    x = store(values)
    sizes = count_reads(monkeypatch, x)
    assert_same(as_list(run(function, x)), as_list(function(values)))
    assert sizes == reads


@external
def test_a_dataset_is_no_out(run, store):
    with pytest.raises(TypeError, match=r"op\.assign"):
        run(lambda x: x, np.ones(2), out=store(np.ones(2)))


@external
def test_a_dataset_without_a_shape_is_refused(h5_file):
    with refused("invalid_shape", "image is a dataset"):
        ps.fuse(lambda image: image)(h5_file.create_dataset("empty", dtype="f4"))
