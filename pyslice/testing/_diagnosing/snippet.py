"""Writing Python that reproduces a failure: with NumPy where that is short, or with the kit."""

import keyword
import math
from collections.abc import Iterator, Sequence

import numpy as np

from pyslice._arrays.kinds import Array, DType
from pyslice.testing._diagnosing.forms import model_snippet
from pyslice.testing._diagnosing.mistakes import STALE
from pyslice.testing._diagnosing.symptoms import ALIGNMENT, fillers
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._running.failure import FailedCall
from pyslice.testing._running.inputs import DIGIT, MISSING, filled, make
from pyslice.testing._running.options import ROLES, SHAPE_ASPECTS, Options
from pyslice.testing._values import base_of, dtype_name

# A snippet uses these names itself, so it cannot call the user's function by one of them.
_TAKEN = {"np", "ps", "op", "x", "dy", "args", "got", "right", "piece", "dims", "case"}
_PLAIN_KINDS = (
    "raised",
    "accepted",
    "unreadable",
    "pieces",
    "shape",
    "dtype",
    "values",
    "modified",
)
_LONGEST_LITERAL = 80  # An array with more elements is not written out.


class _TooLong(Exception):
    """An array follows no short rule."""


def snippet(failure: FailedCall, options: Options, cause: str) -> str:
    case, aspect = failure.case, failure.aspect
    role = "infer" if aspect in SHAPE_ASPECTS else ROLES[aspect]
    name = getattr(options.function(aspect), "__name__", "")
    if not name.isidentifier() or keyword.iskeyword(name) or name in _TAKEN:
        name = role
    if case.form is not None:
        return model_snippet(failure, options, "run" if name in (role, "model", "feed") else name)
    earlier = fillers(failure) if cause.startswith(STALE) else ()
    numpy = ["import numpy as np"]
    if case.dtype.type.__module__ == "ml_dtypes":
        numpy.insert(0, "import ml_dtypes")
    op = ["import pyslice as ps", "", f"op = {case.call_text}"]
    if aspect == "refusal" and (case.op is None or failure.kind == "accepted"):
        return "\n".join([*numpy, "", *_refusal(failure, name, options)])
    try:
        if _is_plain(failure) and not cause.startswith(ALIGNMENT):
            lines = [f"{name}({_first_arguments(each, role)}, **op.args)" for each in earlier]
            if role == "infer":
                return "\n".join([*op, *lines, *_shapes(failure, name)])
            return "\n".join([*numpy, *op, *lines, *_arrays(failure, name)])
    except _TooLong:
        pass
    return "\n".join([*op, *_with_the_kit(failure, options, name, earlier)])


def _is_plain(failure: FailedCall) -> bool:
    """Return whether one ordinary call on NumPy arrays shows the failure."""
    case, trial = failure.case, failure.evidence.trial
    return (
        failure.kind in _PLAIN_KINDS
        and not failure.aspect.startswith(("update", "refusal"))
        and (failure.aspect in SHAPE_ASPECTS or (case.layout == CONTIGUOUS and not case.is_sparse))
        and trial.recipe.source != MISSING
    )


def _with_the_kit(
    failure: FailedCall, options: Options, name: str, earlier: Sequence[ResolvedCase]
) -> Iterator[str]:
    role, source = ROLES[failure.aspect], failure.evidence.trial.recipe.source
    asked = {
        "unknown_dims": failure.aspect == "unknown dims",
        "missing_grads": source == MISSING,
        "view": failure.kind in ("copied", "shared"),
        "thorough": options.thorough and (failure.kind == "overwritten" or source != DIGIT),
        "isolate": options.isolate and options.timeout is None,
        "timeout": options.timeout is not None,
    }
    arguments = [name] if role == "kernel" else ["None", f"{role}={name}"]
    arguments += [f"{each}={_number(getattr(options, each))}" for each in asked if asked[each]]
    if failure.aspect == "refusal" and not isinstance(options.refusals, bool):
        arguments.append(f"refusals={_classes(options)}")
    for case in (*earlier, failure.case):
        dtype = case.gradient_dtype if "gradient" in failure.aspect else case.dtype
        assert dtype is not None
        layout = "" if case.layout == CONTIGUOUS else f", layout={case.layout!r}"
        yield f"case = ps.testing.case(op, {case.shape}, {dtype_name(dtype)!r}{layout})"
        yield f"case.check({', '.join(arguments)})"


def _classes(options: Options) -> str:
    given = options.refusals
    if isinstance(given, bool):
        return "Exception"
    names = [each.__name__ for each in (given if isinstance(given, tuple) else (given,))]
    names = [name if name.isidentifier() else "Exception" for name in names]
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def _first_arguments(case: ResolvedCase, role: str) -> str:
    """Return the text of positional arguments with which an earlier case can fill a cache."""
    if role != "grad":
        zeros = f"np.zeros({case.shape}, {dtype_name(case.dtype)!r})"
        return zeros if role == "kernel" else str(case.shape)
    dys = [f"np.zeros({plan.shape}, {str(case.gradient_dtype)!r})" for plan in case.plans]
    return f"[{', '.join(dys)}], {case.shape}" if case.is_split else f"{dys[0]}, {case.shape}"


def _refusal(failure: FailedCall, name: str, options: Options) -> list[str]:
    case = failure.case
    lines = [
        f"args = {dict(case.args)}",
        f"x = np.zeros({case.shape}, {dtype_name(case.dtype)!r})",
    ]
    if failure.kind == "raised" and isinstance(options.refusals, bool):
        return [*lines, f"{name}(x, **args)  # it must raise, but not this"]
    return [*lines, f"np.testing.assert_raises({_classes(options)}, {name}, x, **args)"]


def _shapes(failure: FailedCall, name: str) -> list[str]:
    case = failure.case
    lines = [f"got = {name}({failure.input_shape}, **op.args)"]
    if failure.aspect == "shape":
        read = "[tuple(piece) for piece in got]" if case.is_split else "tuple(got)"
        return [*lines, f"assert {read} == op.shape({case.shape})"]
    right = f"op.shape({case.shape})"
    pairs = f"got, {right}" if case.is_split else f"[got], [{right}]"
    return [
        *lines,
        f"for dims, right in zip({pairs}, strict=True):",
        "    assert all(a in (b, None, -1) for a, b in zip(dims, right, strict=True))",
    ]


def _arrays(failure: FailedCall, name: str) -> list[str]:
    case, is_split = failure.case, failure.case.is_split
    arrays = filled(make(case, failure.evidence.trial.recipe).tensors)
    if failure.aspect == "gradient":
        pieces = ", ".join(map(_array, arrays))
        lines = [f"dy = [{pieces}]" if is_split else f"dy = {pieces}"]
        variable, is_split = "dy", False
        lines.append(f"right = op.grad(dy, {case.shape})")
        lines.append(f"got = {name}(dy, {case.shape}, **op.args)")
    else:
        variable = "x"
        lines = [f"x = {_array(arrays[0])}", "right = op(x, copy=True)"]
        lines.append(f"got = {name}(x, **op.args)")
    if failure.kind == "modified":
        return [*lines, f"assert repr({variable}) == repr({lines[0].partition(' = ')[2]})"]
    if failure.kind == "unreadable":
        lines.append(f"assert isinstance(got, list | tuple) == {is_split}")
    test = "np.testing.assert_array_equal({0}, {1}, strict=True)"
    if failure.aspect == "extreme values":  # The sign of a zero counts.
        test = "assert np.asarray({0}).tobytes() == {1}.tobytes()"
    if not is_split:
        return [*lines, test.format("got", "right")]
    return [*lines, "for a, b in zip(got, right, strict=True):", f"    {test.format('a', 'b')}"]


def _array(array: Array) -> str:
    """Return an expression for the array, which is short if the array counts up."""
    name, size = dtype_name(array.dtype), array.size
    reshape = "" if array.ndim == 1 else f".reshape({array.shape})"
    flat = array.ravel()
    for text, values in _rules(flat, array.dtype):
        with np.errstate(all="ignore"):
            if np.array_equal(values.astype(array.dtype), flat) and not _has_sign(array):
                return f"{text}.astype({name!r}){reshape}"
    if size > _LONGEST_LITERAL:
        raise _TooLong
    return f"np.array([{', '.join(map(_number, flat.tolist()))}], {name!r}){reshape}"


def _rules(flat: Array, dtype: DType) -> Iterator[tuple[str, Array]]:
    """Yield some short expressions that may give the array, each with its values."""
    size, base = flat.size, base_of(dtype)
    count = np.arange(size)
    yield f"np.arange({size})", count
    first = int(flat[0]) if size and dtype.kind == "f" and np.isfinite(flat[0]) else 1
    if 0 < first < 2**32:
        yield f"np.arange({first}, {size + first})", count + first
    yield f"(np.arange({size}) % {base})", count % base
    for run in (base, base**2):
        yield f"(np.arange({size}) // {run} % {base})", count // run % base


def _has_sign(array: Array) -> bool:
    return array.dtype.kind in "fc" and bool(np.signbit(array.real).any())


def _number(value: object) -> str:
    if isinstance(value, complex):
        return f"complex({_number(value.real)}, {_number(value.imag)})"
    return (
        f"float('{value}')"
        if isinstance(value, float) and not math.isfinite(value)
        else repr(value)
    )
