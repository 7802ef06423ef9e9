"""Python that reproduces a failure without the kit."""

import keyword
import math
from typing import Any

import numpy as np

from pyslice._chains import plans_of
from pyslice.testing._case import Case
from pyslice.testing._running.trials import SHAPE_ASPECTS, Failure, Subject
from pyslice.testing._values import Array, alphabet, dtype_name

_TAKEN = {"np", "ps", "op", "x", "dy", "args", "got", "right", "piece", "dims"}


def snippet(failure: Failure, subject: Subject, earlier: tuple[int, ...] | None) -> str:
    """`earlier` is a shape to call with first, for a function that remembers it."""
    case, aspect = failure.case, failure.aspect
    role = "infer" if aspect in SHAPE_ASPECTS else "grad" if aspect == "gradient" else "kernel"
    name = getattr(subject.function(aspect), "__name__", "")
    if not name.isidentifier() or keyword.iskeyword(name) or name in _TAKEN:
        name = role
    imports = ["import numpy as np", "import pyslice as ps"]
    if case.dtype.type.__module__ == "ml_dtypes":
        imports.insert(0, "import ml_dtypes")
    if aspect == "refusal":
        return "\n".join([*imports[:-1], "", *_refusal(failure, name)])
    lines = [*imports[role == "infer" :], "", f"op = {case._call}"]
    if earlier is not None:
        lines.append(f"{name}({_first_arguments(case, role, earlier)}, **op.args)")
    lines += _shapes(failure, name) if role == "infer" else _arrays(failure, name)
    return "\n".join(lines)


def _first_arguments(case: Case, role: str, shape: tuple[int, ...]) -> str:
    if role != "grad":
        return f"np.zeros({shape}, {dtype_name(case.dtype)!r})" if role == "kernel" else str(shape)
    assert case.op is not None
    dys = [f"np.zeros({plan.shape})" for plan in plans_of(case.op, shape)]
    return f"[{', '.join(dys)}], {shape}" if case.op._is_split else f"{dys[0]}, {shape}"


def _refusal(failure: Failure, name: str) -> list[str]:
    return [
        f"args = {dict(failure.case.args)}",
        f"x = {_array(failure._given)}",
        f"np.testing.assert_raises(Exception, {name}, x, **args)",
    ]


def _shapes(failure: Failure, name: str) -> list[str]:
    case = failure.case
    lines = [f"got = {name}({failure._given}, **op.args)"]
    if failure.aspect == "shape":
        read = "[tuple(piece) for piece in got]" if case._constructor._is_split else "tuple(got)"
        return [*lines, f"assert {read} == op.shape({case.shape})"]
    wrap = "{}" if case._constructor._is_split else "[{}]"
    pairs = f"{wrap.format('got')}, {wrap.format(f'op.shape({case.shape})')}"
    return [
        *lines,
        f"for dims, right in zip({pairs}, strict=True):",
        "    assert all(a in (b, None, -1) for a, b in zip(dims, right, strict=True))",
    ]


def _arrays(failure: Failure, name: str) -> list[str]:
    case, is_split = failure.case, failure.case._constructor._is_split
    if failure.aspect == "gradient":
        pieces = ", ".join(map(_array, failure._given))
        lines = [f"dy = [{pieces}]" if is_split else f"dy = {pieces}"]
        variable, is_split = "dy", False
        lines.append(f"right = op.grad(dy, {case.shape})")
        lines.append(f"got = {name}(dy, {case.shape}, **op.args)")
    else:
        variable = "x"
        lines = [f"x = {_array(failure._given)}", "right = op(x, copy=True)"]
        lines.append(f"got = {name}(x, **op.args)")
    if failure._kind == "modified":
        return [*lines, f"assert repr({variable}) == repr({lines[0].partition(' = ')[2]})"]
    if failure._kind == "unreadable":
        lines.append(f"assert isinstance(got, list | tuple) == {is_split}")
    test = "np.testing.assert_array_equal({0}, {1}, strict=True)"
    if failure.aspect == "extreme values":  # the sign of a zero counts
        test = "assert np.asarray({0}).tobytes() == {1}.tobytes()"
    if not is_split:
        return [*lines, test.format("got", "right")]
    return [*lines, "for a, b in zip(got, right, strict=True):", f"    {test.format('a', 'b')}"]


def _array(array: Array) -> str:
    """An expression for the array, which is short if it counts up."""
    name, size = dtype_name(array.dtype), array.size
    reshape = "" if array.ndim == 1 else f".reshape({array.shape})"
    base = len(alphabet(array.dtype))
    count = np.arange(size)
    forms = {f"np.arange({size})": count, f"np.arange(1, {size + 1})": count + 1}
    forms |= {f"(np.arange({size}) % {base})": count % base}
    forms |= {f"(np.arange({size}) // {base} % {base})": count // base % base}
    for text, values in forms.items():
        if values.astype(array.dtype).tolist() == array.ravel().tolist() and not _has_sign(array):
            return f"{text}.astype({name!r}){reshape}"
    return f"np.array([{', '.join(map(_number, array.ravel().tolist()))}], {name!r}){reshape}"


def _has_sign(array: Array) -> bool:
    return array.dtype.kind in "fc" and bool(np.signbit(array.real).any())


def _number(value: Any) -> str:
    if isinstance(value, complex):
        return f"complex({_number(value.real)}, {_number(value.imag)})"
    return f"np.{value}" if isinstance(value, float) and not math.isfinite(value) else repr(value)
