"""Ops, shapes and numbers are read exactly, and whatever else is refused and never run."""

import pickle
import sys
import warnings

import numpy as np
import pytest
from hypothesis import strategies as st

import pyslice as ps
from pyslice._notation.reading import parse_number
from pyslice._notation.reading_ops import parse_op, parse_shape
from tests.support.drawing import Draw
from tests.support.effort import EFFORT, for_all
from tests.support.ops import CONSTRUCTORS, name_of, with_unknown
from tests.support.steps import draw_step


@pytest.mark.parametrize("constructor", CONSTRUCTORS, ids=name_of)
def test_a_repr_gives_the_op_back(constructor):
    for seed in range(3 * EFFORT):
        draw = Draw(f"{name_of(constructor)} {seed}", may_be_wide=True)
        op = draw_step(draw, constructor).op
        for each in (op, with_unknown(draw, op), ps.Chain([ps.index[1:], op])):
            assert parse_op(repr(each)) == each


@pytest.mark.parametrize(
    ("text", "op"),
    [
        ("1:, ..., None, ::-1", ps.index[1:, ..., None, ::-1]),
        ("-1", ps.index[-1]),
        ("None", ps.index[None]),
        ("()", ps.index[()]),
        ("?:3", ps.index[ps.UNKNOWN : 3]),
        ("[1:, 0]", ps.index[1:, 0]),
        ("image[::2]", ps.index[::2]),
        ("ps.index[::2]", ps.index[::2]),
        ("x[1:][:2]", ps.index[1:].then(ps.index[:2])),
        ("\ufeff 1:\r\n", ps.index[1:]),
        ("9" * 5000 + ":", ps.index[2**63 - 1 :]),
        ("tf.Slice((1,), size=[?],)", ps.tf.Slice([1], [ps.UNKNOWN])),
        ("pyslice.torch.Slice(1, None, - 1_000)", ps.torch.Slice(1, None, -1000)),
        ("tf.StridedSlice([1], [2], end_mask=0b1)", ps.tf.StridedSlice([1], [2], end_mask=1)),
        ("tf.Split(2).then(x[0])", ps.tf.Split(2).then(ps.index[0])),
        ("np.s_[1:]", ps.index[np.s_[1:]]),
        ("(1, 2)", ps.index[(1, 2)]),
        ("x[(1, None)]", ps.index[(1, None)]),
        ("tf.newaxis, :INT64_MAX", ps.index[None, : 2**63 - 1]),
        ("onnx.Slice([-INT32_MAX], [INT64_MIN])", ps.onnx.Slice([1 - 2**31], [-(2**63)])),
        ("numpy.Split((2))", ps.numpy.Split(2)),
        ("numpy.Split((2,))", ps.numpy.Split((2,))),
        ("numpy.Split(((2), 3))", ps.numpy.Split((2, 3))),
        ("tf.Slice((1), (2))", ps.tf.Slice([1], [2])),
        ("ps.Chain(ops=[])", ps.Chain([])),
        ("Chain([Chain([x[1]]), x[2]])", ps.index[1].then(ps.index[2])),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_other_spellings(text, op):
    assert parse_op(text) == op


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "at its end"),
        ("tensorflow.Slice([1], [1])", "a dialect: numpy, tf"),
        ("tf.Slic([1], [1])", "StridedSlice, Slice"),
        ("tf.Slice([1 + 1], [1])", "character 13"),
        ("tf.Slice([1.5], [1])", "expected ','"),
        ("tf.Slice([1], [1]", "at its end"),
        ("tf.Slice([1], [1]); x", "nothing more"),
        ("tf.Slice(begin=[1], begin=[1])", "keyword"),
        ("tf.Slice(begin=[1], [1])", "keyword"),
        ("tf.Slice([1], [1]).__class__", "'then'"),
        ("tf.Split(2).then()", "expected"),
        ("tf.Split(\x002)", "\\x00"),
        ("1:\x00", "index[0]"),
        ("tf.Split(\udcff)", "\\udcff"),
        ("x[[1, 2]]", "array"),
        ("tf.Split(" + "9" * 100_000 + ")", "digits"),
        ("tf.Split(" + "[" * 100_000, "nested"),
        ("Chain([" * 100_000, "nested"),
        ("x[1].then(" * 100_000, "nested"),
        ("(" * 100_000, "nested"),
        ("(1, 2),", "array"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_bad_text_is_refused_briefly(text, words):
    with pytest.raises(ps.SliceError) as caught:
        parse_op(text)
    assert words in str(caught.value)
    assert len(str(caught.value)) < 300


@pytest.mark.parametrize("template", ["{}", "{}:", "tf.Split({})", "x[{}]", "Chain([{}])"])
def test_code_is_not_run(template, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w').write('1')"
    for parse in (parse_op, parse_shape):
        with pytest.raises(ps.SliceError):
            parse(template.format(code))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("batch,seq,768", ("batch", "seq", 768)),
        ("(2, ?, None, -1,)", (2, None, None, None)),
        ("['past + 1', \"None\"]", ("past + 1", "None")),
        ("1..8, 3.., ..5", (ps.Dim(1, 8), ps.Dim(3, None), ps.Dim(0, 5))),
        ("seq=1..4096", (ps.Dim(1, 4096, name="seq"),)),
        ("\ufeff5", (5,)),
        ("()", ()),
        ("", ()),
    ],
)
def test_shapes(text, shape):
    assert parse_shape(text) == shape


@pytest.mark.parametrize(
    "text",
    ["1,,2", "8x", "1.5", "5..2", "seq=", "(1", "1)", "((1))", "1," * 65, "9" * 5000, "a\0"],
    ids=lambda text: ascii(text)[:20],
)
def test_bad_shapes(text):
    with pytest.raises(ps.SliceError):
        parse_shape(text)


WORDS = ["ps.", "tf.", "Slice", "Split", "Chain", ".then", "0x", "..", "None", "UNKNOWN", "begin"]
WORDS += "x()[],:=?-1'\0"
# st.text would first spend seconds on a table of Unicode.
characters = (st.integers(0, 127) | st.integers(0, sys.maxunicode)).map(chr)
fragments = st.sampled_from(WORDS) | st.lists(characters, max_size=2).map("".join)


@for_all(st.lists(fragments, max_size=12).map("".join), examples=150)
def test_any_text_is_read_or_refused(text):
    for parse, kind in ((parse_op, ps.Op), (parse_shape, tuple)):
        try:
            result = parse(text)
        except (ps.SliceError, TypeError):
            continue
        assert isinstance(result, kind)


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("1x3x224x224", (1, 3, 224, 224)),
        ("1 \u00d7 3 \u00d7 H \u00d7 W", (1, 3, "H", "W")),
        ("?x-1x3", (None, None, 3)),
        ("null, 3", (None, 3)),
        ("[null, 'null']", (None, "null")),
        ("torch.Size([1, 3])", (1, 3)),
        ("torch.Size([])", ()),
        ("TensorShape([None, 3])", (None, 3)),
        ("shape=(2,)", (2,)),
        ("shape=2..3, Size", (ps.Dim(2, 3, name="shape"), "Size")),
        ("box, max2, 'Nx3x4'", ("box", "max2", "Nx3x4")),
    ],
)
def test_shapes_as_other_tools_print_them(text, shape):
    assert parse_shape(text) == shape


@pytest.mark.parametrize("text", ["Nx3x224x224", "NxCxHxW", "batchx3x8", "0x10"])
def test_a_shape_that_may_be_one_dim_or_several_is_refused(text):
    with pytest.raises(ps.SliceError, match="one dim or several"):
        parse_shape(text)


INDEX_READERS = [
    ps.numpy.Index,
    parse_op,
    lambda text: parse_op(f"x[{text}]"),
    lambda text: parse_op(f"numpy.Index({text!r})"),
    lambda text: ps.index[ps.testing.parse_index(text)],
]


@pytest.mark.parametrize(
    "text",
    [
        "1:INT64_MAX",
        "INT32_MIN:-INT_MAX, :sys.maxsize - 1",
        "1 + 2:, --1",
        "::0 + 2",
        "(1, None)",
        "(2):0x1f:-(1),",
        "None:None:max(1, 2), ...",
    ],
)
def test_every_way_in_reads_an_index_as_python_does(text):
    limits = {"INT64_MAX": 2**63 - 1, "INT32_MIN": -(2**31), "INT_MAX": 2**31 - 1}
    expected = ps.index[eval(f"np.s_[{text}]", {"np": np, "sys": sys, **limits})]
    assert [read(text) for read in INDEX_READERS] == [expected] * len(INDEX_READERS)


def test_a_name_that_is_also_a_limit_stays_a_name():
    x = np.arange(9)
    stored = {"version": 2, "dialect": "numpy", "op": "Index"}
    index = ps.from_dict(stored | {"args": {"index": "1:INT64_MAX; INT64_MAX=0:8"}})
    stored = {"version": 2, "dialect": "onnx", "op": "Slice"}
    onnx = ps.from_dict(stored | {"args": {"starts": [1], "ends": ["INT64_MAX"]}})
    dim = ps.Dim(0, 8, name="INT64_MAX")
    for op in (index, onnx, ps.index["1:`INT64_MAX`"], ps.index[1:dim]):
        for each in (op, parse_op(repr(op)), pickle.loads(pickle.dumps(op))):
            assert each.bind(INT64_MAX=3)(x).tolist() == x[1:3].tolist()


def test_python_s_rules_for_names_do_not_apply():
    micro, mu = "\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}"  # Python takes these for one name.
    op = ps.index[f"{micro}:{mu}, `in`"]
    assert op.bind(**{micro: 1, mu: 3, "in": 0}) == ps.index[1:3, 0]
    assert ps.index["..., Ellipsis1"].bind(Ellipsis1=0) == ps.index[..., 0]
    assert parse_shape(f"in, lambda, {micro}") == ("in", "lambda", micro)


@pytest.mark.parametrize("text", ["1if a else 2", "1or 2", r"'\d'", "1(2)", "1 is 1", "f'{a}'"])
def test_python_s_parser_warns_of_nothing(text):
    with warnings.catch_warnings(record=True, action="always") as caught:
        for read in (ps.numpy.Index, parse_op, parse_shape):
            with pytest.raises(ps.SliceError):
                read(text)
    assert not caught


@pytest.mark.parametrize(
    "text",
    [
        "k+" * 100_000 + "k",
        "-" * 100_000 + "k",
        "k**" * 600 + "k",
        "(" * 60 + ("k+" * 1900 + "k)") * 60,
        "min(k, " * 30 + "k * * k" + ")" * 30,
        "\N{MICRO SIGN}" + "\\'" * 100_000,
        "k" * (2**20 + 1),
    ],
    ids=range(7),
)
def test_huge_or_deep_text_is_refused_briefly(text):
    for read in (ps.numpy.Index, parse_op, parse_shape, lambda text: parse_number(text, "n")):
        with pytest.raises(ps.SliceError) as caught:
            read(text)
        assert len(str(caught.value)) < 300


def test_the_longest_sum_and_a_long_chain_are_read():
    assert ps.index["k+" * 999 + "k"].bind(k=2) == ps.index[2000]
    assert parse_op("x" + "[1:].then(x[::2])" * 2000).ops == (ps.index[1:], ps.index[::2]) * 2000


@pytest.mark.parametrize(
    "text", ["1_048_576", " 2 ** 20", "2^20", "1<<20", "2**19 + 524288", "3e6", "2**31-1", "-2**2"]
)
def test_numbers(text):
    assert parse_number(text, "n") == eval(text.replace("^", "**"))


@pytest.mark.parametrize(
    "text", ["", "9**9**9", "1<<10**9", "2**-1", "1//0", "len('a')", "1 2", "1,", "1.5", "k"]
)
def test_bad_numbers(text):
    with pytest.raises(ps.SliceError, match="is no number"):
        parse_number(text, "n")


@pytest.mark.parametrize("text", ["1-3", ":, 10 - 20", "k:, 1-3"])
def test_two_numbers_around_a_dash_are_refused_as_an_entry(text):
    with pytest.raises(ps.SliceError, match="a range or a difference"):
        ps.numpy.Index(text)


@pytest.mark.parametrize(
    "name", ["\N{SCRIPT CAPITAL P}", "a\N{MIDDLE DOT}b", "\N{ESTIMATED SYMBOL}"]
)
def test_any_identifier_may_have_a_range(name):
    op = ps.index[ps.Dim(1, 5, name=name) :]
    assert pickle.loads(pickle.dumps(op)) == op
    assert op.bind(**{name: 2})(list(range(4))).tolist() == [2, 3]
