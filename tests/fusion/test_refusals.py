"""What does more than move data is a TypeError that names the call."""

import re

import numpy as np
import pytest

import pyslice as ps
from tests.fusion.plain import by_plan, function_of, outcome
from tests.support.arrays import filled

X = filled((3, 4), "f4")
NAMED = {
    **{f"x {symbol} 1": symbol for symbol in ("+", "-", "*", "/", "//", "%", "**", "<", "==")},
    **{f"1 {symbol} x": symbol for symbol in ("+", "-", "*", "/", "&", "|", "<<", "@")},
    **{f"{name}(x[0, 0])": name for name in ("int", "float", "bool", "complex", "abs", "round")},
    **{f"x.{name}": f"x.{name}" for name in ("sum()", "item()", "tolist()", "fill(0)", "flat")},
    **{f"x.{name}": f"x.{name}" for name in ("view('i4')", "strides", "data", "real", "sort()")},
    **{f"np.{name}(x)": f"np.{name}" for name in ("exp", "mean", "sort", "zeros_like", "tril")},
    **{f"np.{name}(x)": f"np.{name}" for name in ("asarray", "array")},
    **dict.fromkeys(["x[[0, 1]]", "x[np.array([0])]", "x[:, (0, 1)]", "x[x]"], "index array"),
    **dict.fromkeys(["x[True]", "x[np.ones(3, bool)]", "x[range(2)]"], "index array"),
    "-x": "-",
    "1 in x": "in",
    "x if x[0, 0] else x.T": "bool",
    "np.ones(4) + x": "np.add",
    "np.float32(2) * x": "np.multiply",
    "np.take(x, [0])": "np.take",
    "np.where(np.ones(4, bool), x, 0)": "np.where",
    "x[: x[0, 0]]": "integer",
    "np.roll(np.ones(3), x[0, 0])": "stand-in",
    "np.repeat(x, [1, 2, 3], 0)": "np.repeat",
    "np.pad(x, 1, 'mean')": "np.pad",
    "np.pad(x, 1, constant_values=x[0, 0])": "np.pad",
    "np.concatenate([x, x], out=np.empty((6, 4), 'f4'))": "np.concatenate",
    "np.copyto(np.empty((3, 4)), x)": "np.copyto",
    "x.ravel('K')": "ravel",
    "x.__setitem__(0, 1)": "x[index] = value",
    "np.empty((3, 4)).__setitem__(..., x)": "stand-in",
    "np.arange(5)[x[0, 0]]": "stand-in",
    "ps.index[0].assign(x, 1)": "in place",
    "ps.index[0](x, out=np.empty(4, 'f4'))": "out",
    "ps.index[0].grad(x[0], (3, 4))": "stand-in",
    "ps.index[0].update(x, 1, out=x)": "out",
    "__import__('pickle').dumps(x)": "pickle",
    "None": "NoneType",
    "x.shape": "int",
    "{'x': x}": "dict",
    "[x, [x]]": "result 1",
}


@pytest.mark.parametrize(("text", "named"), NAMED.items())
def test_the_error_names_the_call(text, named):
    fused = ps.fuse(function_of(text))
    for call in (fused, by_plan(fused), lambda x: fused.shape(x.shape)):
        with pytest.raises(TypeError, match=re.escape(named.partition("(")[0])):
            call(X)


def test_an_operator_in_place_is_refused():
    def function(x):
        x += 1
        return x

    with pytest.raises(TypeError, match=r"\+"):
        ps.fuse(function)(X)
    np.testing.assert_array_equal(X, filled((3, 4), "f4"))


@pytest.mark.parametrize("name", [name for name in dir(np) if name[0].islower()])
def test_no_call_of_numpys_gives_another_answer(name):
    """A call outside the table may raise, or may work through those that are in it."""
    if not hasattr(getattr(np, name), "__wrapped__") or name.startswith(("save", "empty")):
        return
    for text in (f"np.{name}(x)", f"np.{name}(x, 1)", f"np.{name}([x, x])"):
        found = outcome(ps.fuse(function_of(text)), X)
        if found.error is None:
            np.testing.assert_equal(found.result, function_of(text)(X.copy()), err_msg=text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x[5]", ["[5]", "(3, 4)"]),
        ("x.reshape(5, -1)", [".reshape(5, -1)", "(3, 4)"]),
        ("np.concatenate([x, x.T])", ["np.concatenate(", "(3, 4)", "(4, 3)"]),
        ("np.flip(x, axis=2)", ["np.flip(", "axis=2"]),
        ("np.pad(x, -1)", ["np.pad(", "-1"]),
        ("ps.torch.Select(0, 3)(x)", ["3"]),
    ],
)
def test_a_bad_argument_is_shown_in_its_call(text, words):
    function = function_of(text)
    with pytest.raises(ps.SliceError) as caught:
        ps.fuse(function)(X)
    assert all(word in str(caught.value) for word in words), caught.value
    assert function.__code__ in [entry.frame.code.raw for entry in caught.traceback]


def test_the_arguments_of_the_call_are_checked():
    fused = ps.fuse(lambda x, *, k=1: x[k:])
    for value in (1.0, "1", None, X, np.array([1])):
        for call in (fused, by_plan(fused)):
            with pytest.raises(TypeError, match="k must be an integer"):
                call(X, k=value)
    for arrays, keywords in [((), {}), ((X, X), {}), ((X,), {"other": 1})]:
        with pytest.raises(TypeError):
            fused(*arrays, **keywords)
    with pytest.raises(TypeError, match="function"):
        ps.fuse(X)


def test_a_plan_takes_only_its_own_shapes():
    plan = ps.fuse(lambda x, *, k: x[k:]).plan(X.shape, k=1)
    plan(X)
    for x in (X.T, X[None], X[:2]):
        with pytest.raises(ps.SliceError, match=re.escape(str(x.shape))):
            plan(x)
    for arrays in [(), (X, X)]:
        with pytest.raises(TypeError, match=f"takes 1 array, not {len(arrays)}"):
            plan(*arrays)
    with pytest.raises(TypeError, match=r"'k'.* when the plan is made"):
        plan(X, k=1)


def test_an_error_writes_a_named_dim_as_its_name():
    with pytest.raises(ps.SliceError, match=re.escape("<array of shape (n,)>.swapaxes(0, 1)")):
        ps.fuse(lambda x: x.swapaxes(0, 1)).shape(("n",))


def test_an_empty_update_refuses_what_the_op_does():
    with pytest.raises(TypeError, match="cast"):
        ps.fuse(lambda x: ps.index[:0].update(x, np.ones(1, "f4,i2")))(X)
