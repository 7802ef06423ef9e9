import copy
import pickle
import pickletools

import numpy as np
import pytest

import pyslice as ps
from tests.shapes import models
from tests.support.steps import chain


def dim_after(op, dim="seq"):
    return op.shape((dim,))[0]


M, N = ps.Dim(0, 4, name="m"), ps.Dim(0, None, name="n")
DIMS = [
    M + N,
    ps.Dim(1, 8, optimals=[4, 2], name="seq") * 2,
    ps.Dim(0, None),
    ps.Dim(1, 8, optimals=[4, 2], name="seq"),
    dim_after(ps.index[5::2], ps.Dim(1, 80, optimals=[9], name="seq")),
    ps.onnx.Split(num_outputs=3).shape(("seq",))[2][0],
]


def test_fields():
    dim = ps.Dim(np.int8(1), 8, optimals=iter([4, 2, 4]), name="seq")
    assert (dim.min, dim.max, dim.optimals, dim.name, str(dim)) == (1, 8, (2, 4), "seq", "seq")
    assert eval(repr(dim)) == dim
    tail = dim_after(ps.index[3:], dim)
    assert (tail.min, tail.max, tail.optimals, tail.name) == (0, 5, (0, 1), None)


@pytest.mark.parametrize("dim", DIMS, ids=str)
def test_dims_are_values(dim):
    for twin in (pickle.loads(pickle.dumps(dim)), copy.deepcopy(dim)):
        assert (twin, hash(twin), repr(twin)) == (dim, hash(dim), repr(dim))
        assert (twin.min, twin.max, twin.optimals) == (dim.min, dim.max, dim.optimals)
    assert DIMS.count(dim) == 1
    for name in ("min", "_min", "other"):
        with pytest.raises(AttributeError):
            setattr(dim, name, 3)


@pytest.mark.parametrize("dim", DIMS[:2] + DIMS[3:], ids=str)
def test_arithmetic_that_changes_nothing_gives_an_equal_dim(dim):
    for twin in (dim + 0, 1 * dim, dim // 1, dim + 5 - 5, dim + ps.Dim(0, 3, name="k") * 0):
        assert (twin, hash(twin), twin.optimals) == (dim, hash(dim), dim.optimals)


def test_arithmetic_maps_the_optimals():
    seq = ps.Dim(1, 8, optimals=[2, 5], name="seq")
    assert ((seq + 1) // 2).optimals == (1, 3)
    assert ps.index[":seq // 2"].shape((seq,))[0].optimals == (1, 2)


@pytest.mark.parametrize("twin", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy])
def test_a_copy_is_still_a_sum(twin):
    shape = twin((M + N,))
    assert ps.equivalent(ps.index["m:"], ps.index["m:m + n"], shape)
    assert ps.equivalent(ps.index[":m"], ps.index[":min(m, 4)"], shape)
    (length,) = twin(ps.index[1:].shape(shape))
    assert length.at(m=2, n=4) == 5


def test_a_counterexample_fits_the_length():
    assert ps.equivalent(ps.index[::2].then(ps.index[::-1]), ps.index[-2::-2], (2 * N,))
    assert ps.equivalent(ps.index[:2], ps.index[:], (2 * N,)).counterexample == (4,)


@pytest.mark.parametrize("dim", DIMS, ids=str)
def test_a_pickle_names_one_private_module_and_has_a_version(dim):
    stored = pickle.dumps(dim, 2)
    found = {arg for code, arg, _ in pickletools.genops(stored) if code.name == "GLOBAL"}
    assert {each.split()[0] for each in found} == {"pyslice._stored"}
    restore, (_, *state) = dim.__reduce__()
    with pytest.raises(ps.SliceError, match="version 99") as refusal:
        restore(99, *state)
    assert refusal.value.code == "unsupported_version"


def test_a_pickle_holds_a_stage_in_words():
    (stage,) = dim_after(ps.index[5:]).__reduce__()[1][6]
    assert [x for x in stage if isinstance(x, str)] == ["rule", "clamped", "keep", "open_stop"]


def test_dims_are_equal_exactly_if_they_are_one_function():
    by_function = {}
    steps = models.all_ranges(2, (1, 2, -1))
    for drawn in [[step] for step in steps] + [[a, b] for a in steps[::7] for b in steps[::5]]:
        lengths = tuple(models.run(drawn, (n,))[0][0] for n in range(17))
        by_function.setdefault(lengths, set()).add(dim_after(chain(drawn)))
    assert all(len(dims) == 1 for dims in by_function.values())
    assert len(set().union(*by_function.values())) == len(by_function)


def test_functions_differ_by_name_and_by_the_lengths_that_they_accept():
    assert dim_after(ps.index[2:]) != dim_after(ps.index[2:], "other")
    assert dim_after(ps.index[2:]) != dim_after(ps.tf.Slice([2], [-1]))
    assert dim_after(ps.index[2:], ps.Dim(2, None, name="seq")) == dim_after(ps.tf.Slice([2], [-1]))


def test_at():
    assert dim_after(ps.index[5:]).at(seq=8, batch=2) == 3
    assert ps.Dim(1, 4, name="self").at(self=4) == 4
    half = ps.tf.Split(2).shape((ps.Dim(2, 8, name="seq"),))[0][0]
    for lengths, words in [({}, "seq"), ({"seq": 10}, "2 to 8"), ({"seq": 3}, "seq = 3")]:
        with pytest.raises(ps.SliceError, match=words):
            half.at(**lengths)
    with pytest.raises(ps.SliceError, match="no name"):
        ps.Dim(1, 4).at(seq=2)
    with pytest.raises(TypeError, match="seq"):
        half.at(seq=2.0)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"min": -1, "max": 3}, ps.SliceError, "min = -1"),
        ({"min": 4, "max": 3}, ps.SliceError, "max = 3"),
        ({"min": 0, "max": 10**5000}, ps.SliceError, "max"),
        ({"min": 1, "max": 3, "optimals": [2, 4]}, ps.SliceError, r"optimals\[1\] = 4"),
        ({"min": 1, "max": 3, "name": ""}, ps.SliceError, "name"),
        ({"min": None, "max": 3}, TypeError, "min"),
        ({"min": 1, "max": 3.0}, TypeError, "max"),
        ({"min": 1, "max": 3, "optimals": 2}, TypeError, "optimals"),
        ({"min": 1, "max": 3, "name": 2}, TypeError, "name"),
    ],
)
def test_bad_arguments(arguments, error, words):
    with pytest.raises(error, match=words):
        ps.Dim(**arguments)


def test_a_pickle_of_the_first_version_loads():
    stored = (
        b"cpyslice._dims\n_restore\n(I1\nI0\nN(tVseq\n((I0\nI0\nI0\nI5\nI0\nI1\nI0\nI0\nI0\nI2\ntt"
        b"I0\nNtR."
    )
    assert pickle.loads(stored).at(seq=8) == 3
    with pytest.raises(ps.SliceError, match="version 2"):
        pickle.loads(stored.replace(b"(I1", b"(I2", 1))


def test_a_damaged_pickle_is_refused_or_harmless():
    (last,) = ps.onnx.Split(num_outputs=3).shape((ps.Dim(0, 400, name="seq"),))[2]
    restore, state = last.__reduce__()
    stages = state[6]
    refused = 0
    for place, stage in enumerate(stages):
        for field in range(len(stage)):
            for value in (-(2**63), -1, 0, 1, 4, 9, 10, 2**63 - 1, 2**63, None, "rule", "open"):
                damaged = (*stage[:field], value, *stage[field + 1 :])
                changed = (*stages[:place], damaged, *stages[place + 1 :])
                try:
                    dim = restore(*state[:6], changed, *state[7:])
                    assert 0 <= dim.at(seq=300) <= 300
                except ps.SliceError:
                    refused += 1
    assert refused > 0
