"""What people paste is read as they meant it, or refused with the cause."""

import sys
import unicodedata

import numpy as np
import pytest

import pyslice as ps
from pyslice._cli import main
from pyslice._notation.reading import parse_range
from pyslice._notation.reading_ops import parse_op, parse_shape

X = np.arange(120).reshape(4, 5, 6)
SPACES = [c for c in map(chr, range(min(sys.maxunicode, 0x3001))) if c.isspace()]
WRAPPERS = [
    "`{}`",
    " `{}`\n",
    "`{}`,",
    "`` {} ``",
    "```{}```",
    "```\n{}\n```",
    "```python\r\n{}\r\n```\r\n",
    "~~~py\n{}\n~~~",
    "\u2018{}\u2019",
    "\u201c{}\u201d",
    "\ufeff`{}`\u200b",
    "\u202a{}\u202c",
]
MINUSES = "\u2212\u2010\u2011\u2012\u2013\u2014\ufe63\uff0d"


def pasted(text):
    yield from (wrapper.format(text) for wrapper in WRAPPERS)
    yield from (text.replace(" ", space) for space in SPACES)
    yield from (text.replace("-", minus) for minus in MINUSES)
    yield from (text.replace(" ", f"{gone} {gone}") for gone in "\u200b\u200d\u2060")
    yield text.replace("...", "\u2026")
    yield "".join(chr(ord(c) + 0xFEE0) if c in "0123456789:,+()[]" else c for c in text)


@pytest.mark.parametrize(
    "text", ["-1", "None", "...", "1:, ..., ::-1", ":, -k:k + 3", "k - 3, np.newaxis"]
)
def test_an_index(text):
    index = eval(f"np.s_[{text}]", {"np": np, "k": 2})
    for each in pasted(text):
        for op in (ps.index[each], ps.numpy.Index(each), parse_op(each)):
            np.testing.assert_array_equal(op.bind(k=2)(X), X[index], ascii(each), strict=True)
        if "k" not in text:
            assert ps.testing.parse_index(each) in (index, (index,))


@pytest.mark.parametrize("text", ["x[:, -2:]", "ps.onnx.Slice([-2], [9], [1])"])
def test_an_op(text):
    for each in pasted(text):
        np.testing.assert_array_equal(parse_op(each)(X), X[:, -2:], ascii(each), strict=True)


def test_bounds_shapes_and_ranges():
    op = ps.onnx.Slice(["k\u00a0\u2212\u200b 3; k=\uff11:"], [9])
    assert op.bind(k=1)(X).tolist() == X[-2:].tolist()
    assert parse_op("tf.Split\u200b(2).then(tf.Slice([\u201ck\u201d], [1]))").ops[1].args == {
        "begin": ("k",),
        "size": (1,),
    }
    for each in pasted("(batch, -1, 768)"):
        assert parse_shape(each) == ("batch", None, 768)
    assert parse_shape("(\u2018a b\u2019, 'c\u00a0d')") == ("a b", "c\u00a0d")
    assert {parse_range(each, "n") for each in pasted("1: 4096")} == {(1, 4096)}


@pytest.mark.parametrize("library", ["np", "numpy", "tf", "jnp", "torch", "xp"])
def test_each_library_s_new_axis(library):
    assert ps.index[f":, {library}.newaxis"](X).shape == X[:, None].shape


@pytest.mark.parametrize("word", ["none", "NONE", "null", "nil", "true", "FALSE", "NewAxis"])
def test_a_word_for_a_constant_is_no_name(word):
    for text in (f":, {word}", f"{word}:3", f"::{word}", f"k + {word}:"):
        for read in (ps.numpy.Index, lambda text: parse_op(f"x[{text}]")):
            with pytest.raises(ps.SliceError, match=f"write None .* `{word}` in backticks"):
                read(text)
    with pytest.raises(ps.SliceError, match=r"ends\[0\] .* in backticks"):
        ps.onnx.Slice([0], [word])
    assert ps.index[f"`{word}`:"].bind(**{word: 1})(X).tolist() == X[1:].tolist()


@pytest.mark.parametrize(
    "text", ["1\u20133", "\u00ad1", "1\u22ef", "2\u00b2", "1\u202e2", "::\u221e"]
)
def test_a_character_that_has_no_sure_meaning_is_named(text):
    name = unicodedata.name(next(c for c in text if not c.isascii()))
    for read in (ps.numpy.Index, parse_op, lambda text: parse_range(text, "n")):
        with pytest.raises(ps.SliceError, match=name):
            read(text)


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (ps.numpy.Index, "`x:0`", "a slice or one name"),
        (ps.numpy.Index, "`x[:, 1:]`", r"at '\[:, 1:\]'"),
        (ps.numpy.Index, "`1:, 2", "a backtick is not closed"),
        (ps.numpy.Index, "`:, True`", "a boolean"),
        (parse_shape, "1\u20134096", "EN DASH"),
        (parse_shape, "nil, 3", r"write \? for an unknown length"),
        (parse_op, r"numpy.Index('\q')", "a backslash must start an escape"),
    ],
)
def test_other_causes(read, text, cause):
    with pytest.raises(ps.SliceError, match=cause):
        read(text)


@pytest.mark.parametrize("name", ["n.1", "past + 1", "Min(a, b)", "\u00b5", "a\u00a0\u2212b"])
def test_a_name_in_backticks_stays_a_name(name):
    for op in (ps.index[f"`{name}`"], parse_op(f"`{name}`"), parse_op(f"x[`{name}`]")):
        assert op.bind(**{name: 2})(X).tolist() == X[2].tolist()


def test_the_command(capsys):
    assert main(["explain", "`x[:, \u22123:]`", "--shape", "\u20184,\u00a05\u2019"]) == 0
    assert f"-> {X[:, -3:, 0].shape}" in capsys.readouterr().out
    assert main(["explain", "1:", "\u2014shape", "5"]) == 2
    assert "EM DASH" in capsys.readouterr().err
