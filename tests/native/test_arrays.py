"""`op.native` on NumPy, the Array API standard, xarray and Dask."""

import numpy as np
import pytest

import pyslice as ps
from tests.native import checks
from tests.support import needs
from tests.support.arrays import as_list, numbered
from tests.support.compare import assert_same, refused

ix = ps.index


class Lazy:
    """An array of the standard that does not know some of its lengths, and can only be indexed."""

    def __init__(self, values, shape=None):
        self.values, self.shape = values, values.shape if shape is None else shape

    def __array_namespace__(self):
        raise AssertionError("indexing is enough")

    def __getitem__(self, index):
        return Lazy(np.asarray(self.values[index]))


def test_numpy_gives_views():
    checks.check_eager("numpy", 50, np.asarray)
    x = np.ma.array([1, 2, 3], mask=[True, False, False])
    assert_same(ix[::-1].native(x), x[::-1])
    assert np.shares_memory(ix[::-1].native(x), x)


def test_an_array_that_can_only_be_indexed():
    checks.check_eager("indexed", 200, Lazy, lambda y: y.values)


def test_lengths_that_are_not_known():
    def traced(op, source):
        dims = tuple(d if isinstance(d, int) else None for d in source["declared"] or ())
        if source["declared"] is None:
            raise ps.SliceError("the standard has no unknown rank", "untranslatable")
        op.native(Lazy(numbered(source["shapes"][0]), dims))
        return lambda x: op.native(Lazy(x, dims))

    checks.check_dynamic("lazy", 150, traced, lambda y: y.values, IndexError, share=0.5)


def test_a_condition_that_the_library_cannot_check_is_refused():
    with refused("unknown_value", r"shape[0] >= 4"):
        ps.torch.Narrow(0, 1, 3).native(Lazy(np.ones(3), (None,)))
    assert ix[2].native(Lazy(np.arange(3), (None,))).values == 2


def test_a_bound_that_libnd4j_checks_as_it_runs_is_never_clamped():
    op = ps.nd4j.StridedSlice([0] * 5, [0, 0], [1, 3], [1, 1])
    assert_same(op.native(Lazy(numbered((2, 4)), (None, 4))).values, numbered((2, 4))[:1, :3])
    for each in (op, ix[::-1].then(op)):
        with refused("unknown_value", "cannot check"):
            each.native(Lazy(numbered((2, 2)), (2, None)))


@pytest.mark.parametrize("x", [[1, 2], None, "text", b"bytes"])
def test_what_has_no_library_is_refused(x):
    with pytest.raises(TypeError, match="x must be a tensor of PyTorch"):
        ix[0].native(x)


def test_a_refusal_is_the_ops_own():
    with refused("out_of_bounds", "size[0] = 4"):
        ps.tf.Slice([1], [4]).native(Lazy(np.ones(3)))


@pytest.mark.external
def test_array_api_strict():
    xp = needs.module("array_api_strict")
    checks.check_eager("strict", 400, xp.asarray, np.from_dlpack)
    x = xp.asarray([1, 2, 3], device=xp.Device("device1"))
    assert ix[:-9:-1].native(x).device == x.device


@pytest.mark.external
def test_dask_stays_lazy():
    da = needs.module("dask.array")
    checks.check_eager("dask", 20, lambda x: da.from_array(x, 2))


@pytest.mark.external
def test_xarray_keeps_its_labels():
    xr = needs.module("xarray")
    for op, source in checks.drawn("xarray", 150):
        shape = source["shapes"][0]
        names = [f"dim_{axis}" for axis in range(len(shape))]
        labels = {name: 10 * np.arange(n) for name, n in zip(names, shape, strict=True)}
        x = xr.DataArray(numbered(shape), labels, names, "data", {"unit": "m"})
        checks.check_result(op.native(x), source, shape)
        checks.check_result(op.native(x.variable), source, shape)
        for piece in as_list(op.native(x)):
            assert (piece.name, piece.attrs) == ("data", {"unit": "m"})
            places = (
                np.unravel_index(piece.values.astype(int) - 1, shape)
                if shape and piece.size
                else ()
            )
            for name, place in zip(names, places, strict=False):
                assert np.array_equal(piece[name].broadcast_like(piece), 10 * place), source
    x = xr.DataArray(numbered((2, 3)), dims=["time", "space"])
    assert ix[-1, None, ::-1].native(x).dims == ("dim_0", "space")


@pytest.mark.external
@pytest.mark.filterwarnings("ignore:Duplicate dimension names")
def test_xarray_with_a_repeated_dim_is_refused():
    x = needs.module("xarray").DataArray(numbered((3, 3)), dims=["a", "a"])
    for each in (x, x.variable):
        with refused("repeated_axis", "('a', 'a')"):
            ix[:1, 1:].native(each)
