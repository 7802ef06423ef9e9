"""The text of a computed length, as the records of `from_model` hold it, keeps its meaning."""

import copy
import pickle
import pickletools

import pytest

import pyslice as ps
from pyslice._shapes.formula import Formula
from pyslice._terms.algebra import named

SUM = Formula(named("m") + named("n"), {"m": (0, 4)})
TWINS = [lambda value: pickle.loads(pickle.dumps(value)), copy.copy, copy.deepcopy]


@pytest.mark.parametrize("twin", TWINS, ids=["pickle", "copy", "deepcopy"])
def test_a_copy_is_still_a_sum(twin):
    shape = twin((SUM,))
    assert shape == ("m + n",)
    assert ps.equivalent(ps.index["m:"], ps.index["m:m + n"], shape)
    assert ps.equivalent(ps.index[":m"], ps.index[":min(m, 4)"], shape)
    for dim in twin((*ps.index[1:].shape(shape), ps.Dim(0, None, name=SUM))):
        assert dim.at(m=2, n=4) - dim.at(m=1, n=1) == 4


def test_a_counterexample_fits_the_length():
    even = (Formula(2 * named("n"), {}),)
    assert ps.equivalent(ps.index[::2].then(ps.index[::-1]), ps.index[-2::-2], even)
    assert ps.equivalent(ps.index[:2], ps.index[:], even).counterexample == (4,)


@pytest.mark.parametrize("length", [SUM, ps.Dim(1, 8), ps.Dim(0, None, name="n") * 2], ids=str)
def test_a_pickle_names_one_private_module_and_has_a_version(length):
    stored = pickle.dumps(length, 2)
    found = {arg for code, arg, _ in pickletools.genops(stored) if code.name == "GLOBAL"}
    assert {each.split()[0] for each in found} == {"pyslice._stored"}
    restore, (_, *state) = length.__reduce__()
    with pytest.raises(ps.SliceError, match="version 99") as refusal:
        restore(99, *state)
    assert refusal.value.code == "unsupported_version"
