"""Writing Python that reproduces a failure: with NumPy where that is short, or with the kit."""

import contextlib
import itertools
import keyword
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pyslice._arrays.kinds import Array, DType
from pyslice.testing._diagnosing.forms import model_call, model_snippet
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._resolved import Constructor, name_of
from pyslice.testing._running.failure import Call, FailedCall
from pyslice.testing._running.inputs import DIGIT, MISSING, filled, make
from pyslice.testing._running.options import ROLES, SHAPE_ASPECTS, Options
from pyslice.testing._running.replay import Script
from pyslice.testing._values import base_of, dtype_name

# A snippet uses these names itself, so it cannot call the user's function by one of them.
_TAKEN = {"np", "ps", "op", "x", "dy", "args", "got", "right", "piece", "dims", "case"}
_TAKEN |= {"a", "b", "_", "model", "feed", "onnx"}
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
# A snippet has each of these imports if its text matches the pattern.
_IMPORTS = {
    r"'(bfloat16|float[468]_\w+|u?int[124])'": "import ml_dtypes",
    r"\bnp\.": "import numpy as np",
    r"\bonnx\.parser": "import onnx",
    r"\bps\.": "import pyslice as ps",
}
_LONGEST_LITERAL = 80  # An array with more elements is not written out.


class _TooLong(Exception):
    """An array follows no short rule."""


def scripts(
    failure: FailedCall, options: Options, earlier: Sequence[Call], needs_kit: bool
) -> list[Script]:
    """Return scripts that make the earlier calls and then the failed one, the plainest first."""
    case, names = failure.case, _names(options, failure.case.form is not None)
    name = names[ROLES[failure.aspect]]
    if earlier:  # A child would not remember them.
        options = replace(options, isolate=False, timeout=None)
    if case.form is not None:
        endings = [model_snippet(failure, options, name).split("\n")]
    elif failure.aspect == "refusal" and (case.op is None or failure.kind == "accepted"):
        endings = [_refusal(failure, name, options)]
    else:
        op = f"op = {case.call_text}"
        check = _check_text(failure.call, options, names, failure.kind)
        endings = [[op, f"case = {_case_text(failure.call, 'op')}", f"case.{check}"]]
        if _is_plain(failure.call) and failure.kind in _PLAIN_KINDS and not needs_kit:
            with contextlib.suppress(_TooLong):
                write = _shapes if failure.aspect in SHAPE_ASPECTS else _arrays
                endings.insert(0, [op, *write(failure, name)])
    starts = [list(_earlier(earlier, options, names, with_kit)) for with_kit in (False, True)]
    texts = (_with_imports([*start, *ending], options) for start in starts for ending in endings)
    return [Script(text, names) for text in dict.fromkeys(texts)]


def whole_run(constructor: Constructor, options: Options, settings: str, is_onnx: bool) -> str:
    """Return code that calls `check` again. `settings` are the keywords that choose the cases."""
    names = _names(options, is_onnx)
    arguments = [names.pop("kernel", "None"), f"ps.{name_of(constructor)}", settings]
    arguments += (f"{role}={name}" for role, name in names.items())
    flags = ("unknown_dims", "missing_grads", "view", "isolate", "timeout")
    arguments += (
        f"{flag}={_number(value)}"
        for flag in flags
        if (value := getattr(options, flag)) != getattr(Options, flag)
    )
    if options.refusals:
        arguments.append(f"refusals={options.refusals is True or _classes(options)}")
    call = f"ps.testing.{'check_onnx' if is_onnx else 'check'}({', '.join(arguments)})"
    return _with_imports([call], options)


def _names(options: Options, is_onnx: bool) -> dict[str, str]:
    """Return the name of each role's function: its own, if a snippet can use that."""
    names, plain = dict[str, str](), {"shape": "infer", "kernel": "run" if is_onnx else "kernel"}
    defaults = {role: plain.get(role, role) for role in ROLES.values()}
    for role, default in defaults.items():
        if (function := getattr(options, role)) is not None:
            name = getattr(function, "__name__", "")
            is_free = name not in (*_TAKEN, *names.values(), *defaults.values())
            is_usable = name.isidentifier() and not keyword.iskeyword(name) and is_free
            names[role] = name if is_usable else default
    return names


def _with_imports(lines: Sequence[str], options: Options) -> str:
    """Join the lines, and begin with just the imports that they need."""
    body = "\n".join(line for line in lines if line and not line.startswith("import "))
    imports = [line for pattern, line in _IMPORTS.items() if re.search(pattern, body)]
    for error in options.refusal_classes:
        is_importable = error.__qualname__.isidentifier() and error.__module__ != "__main__"
        if is_importable and error.__module__ != "builtins" and error.__name__ in body:
            imports.append(f"from {error.__module__} import {error.__name__}")
    return "\n".join([*imports, "", body])


def _is_plain(call: Call) -> bool:
    """Return whether ordinary NumPy arrays are enough to make the call."""
    case, (aspect, source, _) = call.case, call.trial.recipe
    return (
        not aspect.startswith(("update", "refusal"))
        and (aspect in SHAPE_ASPECTS or (case.layout == CONTIGUOUS and not case.is_sparse))
        and source != MISSING
    )


def _case_text(call: Call, op: str) -> str:
    case = call.case
    dtype = case.gradient_dtype if "gradient" in call.trial.recipe.aspect else case.dtype
    assert dtype is not None
    layout = "" if case.layout == CONTIGUOUS else f", layout={case.layout!r}"
    return f"ps.testing.case({op}, {case.shape}, {dtype_name(dtype)!r}{layout})"


def _check_text(call: Call, options: Options, names: Mapping[str, str], kind: str = "") -> str:
    """Return a call of `Case.check` that includes this call, and can show this kind of failure."""
    aspect, source, _ = call.trial.recipe
    asked = {
        "unknown_dims": aspect == "unknown dims",
        "missing_grads": source == MISSING,
        "view": kind in ("copied", "shared"),
        "thorough": options.thorough and (kind == "overwritten" or source != DIGIT),
        "isolate": options.isolate and options.timeout is None,
        "timeout": options.timeout is not None,
    }
    role = ROLES[aspect]
    arguments = [names[role]] if role == "kernel" else ["None", f"{role}={names[role]}"]
    arguments += [f"{each}={_number(getattr(options, each))}" for each in asked if asked[each]]
    if aspect == "refusal" and options.refusal_classes:
        arguments.append(f"refusals={_classes(options)}")
    return f"check({', '.join(arguments)})"


def _classes(options: Options) -> str:
    names = [each.__name__ for each in options.refusal_classes or [Exception]]
    names = [name if name.isidentifier() else "Exception" for name in names]
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def _earlier(
    calls: Sequence[Call], options: Options, names: Mapping[str, str], with_kit: bool
) -> Iterator[str]:
    """Yield lines that make the calls. Without the kit, their answers are not looked at."""
    for call, repeats in itertools.groupby(calls):
        case, name = call.case, names[ROLES[call.trial.recipe.aspect]]
        if case.form is not None:
            lines = [line for line in model_call(case, name) if not line.startswith("import ")]
        elif case.error is not None or (_is_plain(call) and not with_kit):
            keywords = (f"{key}={value!r}" for key, value in case.args.items())
            lines = [f"{name}({', '.join([*_positional(call), *keywords])})"]
        else:
            lines = [f"{_case_text(call, case.call_text)}.{_check_text(call, options, names)}"]
        *preparation, last = lines
        if case.error is not None:
            last = f"np.testing.assert_raises(Exception, lambda: {last})"
        times = len(list(repeats))
        yield from preparation
        yield from [last] if times == 1 else [f"for _ in range({times}):", f"    {last}"]


def _positional(call: Call) -> list[str]:
    """Return the text of a plain call's first arguments. Zeros stand for what is too long."""
    case, aspect = call.case, call.trial.recipe.aspect
    given = make(case, call.trial.recipe)
    if aspect in SHAPE_ASPECTS:
        return [str(given.shape)]
    arrays = []
    for array in filled(given.tensors):
        try:
            arrays.append(_array(array))
        except _TooLong:
            arrays.append(f"np.zeros({array.shape}, {dtype_name(array.dtype)!r})")
    if aspect != "gradient":
        return arrays
    return [f"[{', '.join(arrays)}]" if case.is_split else arrays[0], str(case.shape)]


def _refusal(failure: FailedCall, name: str, options: Options) -> list[str]:
    case = failure.case
    lines = [
        f"args = {dict(case.args)}",
        f"x = np.zeros({case.shape}, {dtype_name(case.dtype)!r})",
    ]
    if failure.kind == "raised" and not options.refusal_classes:
        return [*lines, f"{name}(x, **args)  # it must raise, but not this"]
    errors = "Exception" if failure.kind == "accepted" else _classes(options)
    return [*lines, f"np.testing.assert_raises({errors}, {name}, x, **args)"]


def _shapes(failure: FailedCall, name: str) -> list[str]:
    case = failure.case
    lines = [f"got = {name}({failure.input_shape}, **op.args)"]
    if failure.aspect == "shape":
        read = "[tuple(piece) for piece in got]" if case.is_split else "tuple(got)"
        return [*lines, f"assert {read} == op.shape({failure.input_shape})"]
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
