"""A name may hold anything. It is shown escaped, and an op's repr is read back."""

import pytest

import pyslice as ps
from pyslice._notation.reading_ops import parse_op, parse_shape

NAME = "a\x1b[2Jb\nc\u202e"
FREE, RANGED = ps.Dim(0, None, name=NAME), ps.Dim(1, 9, name=NAME)
OPS = [
    ps.index[3],
    ps.index[: RANGED - 3],
    ps.index[FREE + 99 :].then(ps.index[0]),
    ps.numpy.Split([FREE] * 17),
    ps.onnx.Split(num_outputs=3),
]


def assert_escaped(ask):
    try:
        answer = ask()
    except ps.SliceError as error:
        answer = error
    texts = [repr(answer), str(answer), getattr(answer, "_repr_html_", str)()]
    if isinstance(answer, ps.Explanation):
        texts += [answer.expression or "", *(each.message for each in answer.warnings)]
    for text in texts:
        assert not any(raw in text for raw in ("\x1b", "b\nc", "\u202e")), ascii(text)


@pytest.mark.parametrize("op", OPS, ids=range(len(OPS)))
@pytest.mark.parametrize("dim", [NAME, RANGED + 1], ids=["name", "sum"])
def test_answers(op, dim):
    assert_escaped(lambda: op)
    assert_escaped(lambda: op.shape((dim,)))
    assert_escaped(lambda: " ".join(op.requires((dim,))))
    assert_escaped(lambda: op.explain((dim,)))
    assert_escaped(lambda: ps.equivalent(op, ps.index["k:"], (dim,)))


@pytest.mark.parametrize(
    "ask",
    [
        FREE.at,
        lambda: RANGED.at(**{NAME: 0}),
        lambda: ps.tf.Split(2).shape((NAME,))[0][0].at(**{NAME: 1}),
        lambda: ps.index[1:].shape((RANGED - 99,)),
        lambda: ps.index[FREE].shape((NAME,)),
        lambda: ps.index[f"`{NAME}`:; `{NAME}`=x"],
        lambda: ps.index["1:\x1b"],
    ],
)
def test_refusals(ask):
    with pytest.raises(ps.SliceError):
        ask()
    assert_escaped(ask)


@pytest.mark.parametrize(
    "name", [NAME, "a\\n", "'\"", "\udcff\U000e0001\t", "1:", "x:0", "`a`", "none", "]", "\u2212"]
)
def test_a_repr_is_read_back(name):
    dim = ps.Dim(0, None, name=name)
    for op in (ps.index[dim], ps.index[dim:dim].then(ps.tf.SplitV([dim, -1]))):
        assert parse_op(repr(op)) == eval(repr(op)) == op
    assert ps.index[dim].to("numpy", (5, 2)).bind(**{name: 3}) == ps.Chain([ps.index[3]])
    assert ps.torch.Select(0, dim).to("numpy", (5,)).bind(**{name: 3}) == ps.Chain([ps.index[3]])
    assert parse_shape(repr((name, 3))) == (name, 3)
